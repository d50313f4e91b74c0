#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/json/row_decoder.h"
#include "connectors/formats/messages/json_parts.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/input.h"

namespace tenon::io {

/// What the formats of change data share: a format says what one message means, in rows of plain
/// JSON, and this collects them into events.
class ChangeDecoder : public MessageDecoder {
 public:
  std::vector<Change> decode(const Messages& messages) final;

 protected:
  explicit ChangeDecoder(const ReadRequest& request);

  /// A BadMessage takes back the rows that were added for the message.
  virtual void read(const Message& message) = 0;

  void add_row(runtime::Op op, std::string_view object);
  /// These two are all that their message may add.
  void add_partial_row(runtime::Op op, std::string_view object, std::vector<size_t> unchanged);
  void add_truncation();

  /// An object, out of Kafka Connect's wrapper if it came in one.
  struct Unwrapped {
    JsonMembers members;
    /// Empty if there is none.
    std::string_view schema;
    bool is_null = false;
  };
  Unwrapped unwrap(std::string_view text);
  /// A key that is no object is the value of a primary key of one column. It lasts until the next
  /// call.
  Unwrapped key_of(const Message& message);
  /// Whether there is a primary key, and no column of it is absent or null.
  bool has_primary_key(const JsonMembers& members) const;

  Schema columns_;
  std::vector<std::string> quoted_names_;
  std::vector<size_t> primary_key_;
  JsonParts json_;

 private:
  /// Ends the event that is under way with its first `rows` rows.
  void cut(size_t rows);

  JsonRowDecoder rows_;
  Change open_;
  std::vector<Change> done_;
  uint32_t message_ = 0;
  std::string bare_key_;
};

}  // namespace tenon::io
