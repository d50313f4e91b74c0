#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "connectors/formats/text/chunk.h"
#include "connectors/formats/text/field_block.h"

namespace tenon::io {

/// A wanted column, and its values so far.
struct JsonOutput {
  size_t column;
  FieldParser parser;
  ColumnBuilder builder;
};

/// What becomes of one key's value.
struct KeyRole {
  static constexpr size_t kNoOutput = SIZE_MAX;

  size_t output = kNoOutput;
  bool is_op = false;
  /// The key is the column's name in another case, and gives way to one that is not.
  bool is_loose = false;
};

/// Reads objects that differ from a model only in their values, as those that a program wrote
/// mostly do. The model has passed simdjson, so only the values are left to find and to check, and
/// they can be converted a column at a time. It stops at anything else: another key, a nested
/// value, an escape, a fault.
class FlatReader {
 public:
  FlatReader(const Target& target, std::span<JsonOutput> outputs)
      : target_(target), outputs_(outputs) {}

  /// These three describe a model, whose text must stay where it is while it is in use.
  void begin_model(std::string_view object);
  void add_value(std::string_view token, KeyRole role) {
    pieces_.push_back({{rest_.begin(), token.begin()}, role});
    rest_ = {token.end(), rest_.end()};
    is_flat_ = is_flat_ && token != "{" && token != "[";
  }
  void reject_model() { is_flat_ = false; }
  void end_model() { has_model_ = is_flat_; }

  /// Appends the first `objects` of `text` to the outputs, which hold `rows` each, and their ops to
  /// `ops` if there is an op column. Returns how many it read.
  size_t read(const char* text, std::span<const RecordSpan> objects, size_t rows,
              std::vector<runtime::Op>& ops);

 private:
  /// A value, and the text between it and the one before.
  struct Piece {
    std::string_view lead;
    KeyRole role;
  };

  bool match(const char* text, RecordSpan object, uint32_t* separators) const;
  size_t convert(const FieldBlock& block, JsonOutput& output);
  size_t convert_others(const FieldBlock& block, JsonOutput& output);
  template <typename Reader>
  size_t convert_plain(const FieldBlock& block, const Reader& read, JsonOutput& output);

  const Target& target_;
  std::span<JsonOutput> outputs_;
  std::vector<Piece> pieces_;
  /// The model's text after its last value.
  std::string_view rest_;
  bool is_flat_ = false;
  bool has_model_ = false;

  /// How many objects to try at once. It follows success, so little work is thrown away.
  size_t stride_ = kBlockRows;
  std::vector<uint32_t> separators_;
  std::array<FieldRow, kBlockRows> rows_;
  Arena arena_;
};

inline bool has_bare_form(const Type& type) {
  return type.is_numeric() || type.id == TypeId::Boolean;
}

/// The op that a token stands for, if any. `null` and the empty string are inserts.
std::optional<runtime::Op> op_of_token(std::string_view token);

}  // namespace tenon::io
