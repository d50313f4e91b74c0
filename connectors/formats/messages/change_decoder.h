#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "connectors/formats/messages/cell_reader.h"
#include "connectors/formats/messages/json_parts.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

namespace tenon::io {

/// What the formats of change data share: a format says what one message means, in typed rows,
/// and this collects them into events.
class ChangeDecoder : public MessageDecoder {
 public:
  std::vector<Change> decode(const Messages& messages) final;

 protected:
  /// One cell for each column. Its bytes last as long as its message is being read.
  using Row = std::vector<Cell>;

  explicit ChangeDecoder(const ReadRequest& request);

  /// A BadMessage takes back the rows that were added for the message.
  virtual void read(const Message& message) = 0;

  void add_row(runtime::Op op, const Row& row);
  /// These two are the last that their message may add. `former` is as Event::former, or empty.
  void add_partial_row(runtime::Op op, const Row& row, std::vector<size_t> unchanged,
                       const Row& former);
  void add_truncation();

  /// An object, out of Kafka Connect's wrapper if it came in one.
  struct Unwrapped {
    JsonMembers members;
    /// Empty if there is none.
    std::string_view schema;
    std::string_view text;
    bool is_null = false;
  };
  Unwrapped unwrap(std::string_view text);

  /// The key of a message.
  struct Key {
    /// One for each column of the primary key.
    std::vector<JsonValue> values;
    /// Empty if there is none.
    std::string_view schema;
    /// It is no JSON, but the text of its one value.
    bool is_bare = false;
  };
  /// Nothing if it does not hold the primary key. A key that is no object is the value of a primary
  /// key of one column.
  std::optional<Key> key_of(std::optional<std::string_view> key_text);
  /// Whether there is a primary key, and no column of it is absent or null.
  bool has_primary_key(const JsonMembers& members) const;

  Schema columns_;
  std::vector<size_t> primary_key_;
  /// For each column, whether it is wanted or belongs to the primary key. The others stay NULL.
  std::vector<bool> is_read_;
  JsonParts json_;
  CellReader cells_;

 private:
  struct Output {
    size_t column;
    ColumnBuilder builder;
  };

  JsonValue bare_key(std::string_view key);
  void append(const Row& row);
  Batch finish_batch(size_t rows);
  /// Ends the event that is under way with its first `rows` rows.
  void cut(size_t rows);
  size_t open_rows() const { return open_.messages.size(); }

  std::vector<Output> outputs_;
  Change open_;
  std::vector<Change> done_;
  uint32_t message_ = 0;
};

}  // namespace tenon::io
