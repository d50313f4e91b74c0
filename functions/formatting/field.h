#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "common/value.h"

namespace tenon::functions {

/// One `%5.2f` or `{:>5.2f}`.
struct FormatField {
  size_t argument = 0;
  std::string fill = " ";
  /// `<`, `>`, `^`, `=` for after the sign, or 0 for what suits the type.
  char align = 0;
  /// printf's flag `0`, which text ignores.
  bool pads_numbers = false;
  /// `+`, `-`, a space, or 0 if none is given.
  char sign = 0;
  bool is_alternate = false;
  /// Sets off thousands.
  char separator = 0;
  size_t width = 0;
  std::optional<size_t> precision;
  char letter = 0;
  bool is_printf = false;
};

/// Whether the field can show a BOOLEAN, an integer, a DOUBLE or a VARCHAR of this type.
bool can_show(const FormatField& field, const Type& type);

/// Whether it is one of the forms of a DOUBLE whose digits in DuckDB follow no rule.
bool is_erratic(const FormatField& field, const Type& type);

void append_field(const FormatField& field, const Type& type, Datum value, std::string& out);

}  // namespace tenon::functions
