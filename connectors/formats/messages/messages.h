#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/arena.h"
#include "connectors/formats/text/chunk.h"
#include "connectors/formats/text/survey.h"
#include "runtime/events/source.h"

/// Formats in which one message may stand for no row, for several, or for a signal.
namespace tenon::io {

struct Message {
  std::optional<std::string_view> key;
  /// Nothing for a tombstone.
  std::optional<std::string_view> value;
  int32_t partition = 0;
  int64_t offset = 0;
  /// The key that its row had before, if a header names one.
  std::optional<std::string_view> former_key;
  /// In milliseconds since 1970.
  std::optional<int64_t> time;
};

struct Header {
  std::string name;
  std::optional<std::string> value;
};

/// A place in the log of the database that a message comes from.
using Rank = std::array<int64_t, 4>;

/// How far a feed has got with the copy of a table that it begins with.
struct Snapshot {
  enum class Stage : uint8_t {
    /// There has been no message.
    Unseen,
    /// The messages do not say.
    Unmarked,
    Running,
    /// The last row so far may be its last.
    Unclear,
    Over,
  };

  Stage stage = Stage::Unseen;
  uint64_t rows = 0;
  /// The option `await_snapshot`.
  std::optional<bool> is_awaited;
};

/// Copies of some messages, in the order of their arrival.
class Messages {
 public:
  void add(const Message& message);
  /// To the last message.
  void add_header(Header header);

  size_t size() const { return entries_.size(); }
  size_t bytes() const { return values_.size + keys_.size() + header_bytes_; }
  Message operator[](size_t index) const;
  std::span<const Header> headers_of(size_t index) const;

  /// One record for each message. That of a tombstone is empty.
  const Chunk& values() const { return values_; }

 private:
  struct Entry {
    int64_t offset;
    int32_t partition;
    RecordSpan key;
    /// It follows the key, and is empty if there is none.
    uint32_t former_key_size;
    bool has_key;
    bool has_value;
    std::optional<int64_t> time;
    uint32_t first_header;
  };

  std::vector<Entry> entries_;
  std::string keys_;
  std::vector<Header> headers_;
  size_t header_bytes_ = 0;
  Chunk values_;
};

/// An event without its origin, and the messages that it came from.
struct Change {
  runtime::Event event;
  /// An index into the Messages for each row, or one for an event that has no rows.
  std::vector<uint32_t> messages;
};

/// What the schemas of a topic say of its rows.
struct TopicShape {
  Schema columns;
  std::vector<std::string> primary_key;
};

class MessageDecoder {
 public:
  virtual ~MessageDecoder() = default;

  /// In order. All rows of one message are in the same change, so no checkpoint falls between them.
  virtual std::vector<Change> decode(const Messages& messages) = 0;

  /// Before `decode`: what a sample has shown of the columns that were inferred from it.
  virtual void assume(std::span<const Survey::Found> /*found*/) {}

  /// After the messages so far; nothing if the format knows no snapshots.
  virtual std::optional<Snapshot> snapshot() const { return std::nullopt; }
  virtual std::optional<Rank> rank_of(const Message& /*message*/) { return std::nullopt; }
  virtual bool reads_former_keys() const { return false; }
  /// A key as text, for `key_column`. It may lie in the arena. Throws BadMessage.
  virtual std::string_view key_text(std::string_view key, Arena& /*arena*/) { return key; }
  virtual bool reads_headers() const { return false; }
};

/// Thrown inside a decoder, which turns it into a Malformed event.
struct BadMessage {
  std::string fault;
};

}  // namespace tenon::io
