#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/arena.h"
#include "common/column.h"
#include "common/value.h"
#include "connectors/postgres/types.h"

namespace tenon::io::postgres {

/// Reads the values of one column. It gives nothing, or false, for one that the target cannot
/// hold. Bytes point into their message or the arena.
class ValueReader {
 public:
  /// A target that `is_given` by the script is reached as by CAST, which may round.
  ValueReader(SourceType source, Type target, bool is_given);

  const Type& target() const { return target_; }
  bool is_given() const { return is_given_; }

  /// Whether a binary COPY must select the value's text in its place.
  bool needs_printing() const { return !is_direct_ && !is_sent_as_text(); }
  /// After a refusal the column must be cut back.
  bool append_from_copy(std::string_view bytes, Arena& arena, ColumnBuilder& column) const;
  std::optional<Datum> from_text(std::string_view text, Arena& arena) const;

  /// Why a value was refused, and the cure.
  std::string complaint(std::string_view column, std::string_view sent, bool is_from_copy) const;

 private:
  bool is_sent_as_text() const;
  std::string_view text_in_copy(std::string_view bytes) const;
  bool append_binary(std::string_view bytes, ColumnBuilder& column) const;
  std::optional<Datum> scalar_from(const Type& type, std::string_view text, Arena& arena) const;
  /// Each takes what it reads off the front of `text`.
  std::optional<Datum> take_array(const Type& list, std::string_view& text, Arena& arena) const;
  bool take_element(const Type& type, std::string_view& text, Arena& arena,
                    std::optional<Datum>& element) const;

  SourceType source_;
  Type target_;
  size_t width_;
  bool is_given_;
  bool is_direct_;
};

}  // namespace tenon::io::postgres
