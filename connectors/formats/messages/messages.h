#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/text/chunk.h"
#include "runtime/events/source.h"

/// Formats in which one message may stand for no row, for several, or for a signal.
namespace tenon::io {

struct Message {
  std::optional<std::string_view> key;
  /// Nothing for a tombstone.
  std::optional<std::string_view> value;
  int32_t partition = 0;
  int64_t offset = 0;
};

/// Copies of some messages, in the order of their arrival.
class Messages {
 public:
  void add(const Message& message);

  size_t size() const { return entries_.size(); }
  size_t bytes() const { return values_.size + keys_.size(); }
  Message operator[](size_t index) const;

  /// One record for each message. That of a tombstone is empty.
  const Chunk& values() const { return values_; }

 private:
  struct Entry {
    int64_t offset;
    int32_t partition;
    RecordSpan key;
    bool has_key;
    bool has_value;
  };

  std::vector<Entry> entries_;
  std::string keys_;
  Chunk values_;
};

/// An event without its origin, and the messages that it came from.
struct Change {
  runtime::Event event;
  /// An index into the Messages for each row, or one for an event that has no rows.
  std::vector<uint32_t> messages;
};

class MessageDecoder {
 public:
  virtual ~MessageDecoder() = default;

  /// In order. All rows of one message are in the same change, so no checkpoint falls between them.
  virtual std::vector<Change> decode(const Messages& messages) = 0;
};

/// Thrown inside a decoder, which turns it into a Malformed event.
struct BadMessage {
  std::string fault;
};

}  // namespace tenon::io
