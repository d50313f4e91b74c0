// printf and format: reading their formats, and filling them in.

#include <vector>

#include "common/error.h"
#include "common/text/scanner.h"
#include "functions/formatting/field.h"
#include "functions/table.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

/// Text, and perhaps a field after it.
struct FormatPiece {
  std::string text;
  std::optional<FormatField> field;
};
using Pieces = std::vector<FormatPiece>;

constexpr const char* kErratic =
    "a format of a DOUBLE with a precision but no letter, with .0g, or with # and a letter other "
    "than f is not supported";

/// A width or a precision has at most six digits.
std::optional<size_t> take_size(Scanner& in) {
  return in.take_number(1, 6);
}

char take_any(Scanner& in, Text choices) {
  const char found = !in.done() && choices.contains(in.peek()) ? in.peek() : '\0';
  in.skip(found != 0 ? 1 : 0);
  return found;
}

/// After the `%`.
bool take_printf_field(Scanner& in, FormatField& field) {
  Scanner ahead = in;
  if (const std::optional<size_t> place = take_size(ahead); place > 0 && ahead.take('$')) {
    field.argument = *place - 1;
    in = ahead;
  }
  std::string flags;
  while (const char flag = take_any(in, "-+ 0#,_'")) {
    flags += flag;
    field.sign = flag == '+' || flag == ' ' ? flag : field.sign;
    field.separator = Text(",_'").contains(flag) ? flag : field.separator;
  }
  field.is_printf = true;
  field.is_alternate = flags.contains('#');
  field.align = flags.contains('-') ? '<' : '>';
  field.pads_numbers = flags.contains('0');
  field.width = take_size(in).value_or(0);
  if (in.take('.')) {
    field.precision = take_size(in).value_or(0);
  }
  in.take_while([](char size) { return size == 'l' || size == 'z' || size == 'j'; });
  field.letter = take_any(in, "diuxXobcseEfFgG");
  return field.letter != 0;
}

void take_alignment(Scanner& in, FormatField& field) {
  const Text fill = utf8::first(in.rest());
  if (Text("<>^=").contains(in.peek(fill.size())) && fill != "}") {
    field.fill = fill;
    in.skip(fill.size());
  }
  field.align = take_any(in, "<>^=");
}

/// After the `{`.
bool take_format_field(Scanner& in, FormatField& field) {
  field.argument = take_size(in).value_or(field.argument);
  if (in.take(':')) {
    take_alignment(in, field);
    field.sign = take_any(in, "+- ");
    field.separator = take_any(in, ",_'");
    field.is_alternate = in.take('#');
    if (in.take('0')) {
      field.fill = "0";
      field.align = '=';
    }
    field.width = take_size(in).value_or(0);
    field.separator = field.separator != 0 ? field.separator : take_any(in, ",_'");
    const bool has_point = in.take('.');
    field.precision = has_point ? take_size(in) : std::nullopt;
    if (has_point && !field.precision) {
      return false;
    }
    field.letter = take_any(in, "dxXobBseEfFgG");
  }
  return in.take('}');
}

Checked<Pieces> read_pieces(Text format, const CallSite& site, bool is_printf) {
  Pieces pieces(1);
  for (Scanner in(format); !in.done();) {
    const char first = in.peek();
    const bool is_mark = is_printf ? first == '%' : first == '{' || first == '}';
    in.skip();
    if (!is_mark || in.take(first)) {
      pieces.back().text += first;
      continue;
    }
    FormatField field{.argument = pieces.size() - 1};
    if (first == '}' || !(is_printf ? take_printf_field : take_format_field)(in, field)) {
      return trap("a format with a field that is malformed or not supported");
    }
    if (field.argument + 1 >= site.arguments.size()) {
      return trap("a format with more fields than there are arguments");
    }
    if (!can_show(field, site.arguments[field.argument + 1].type)) {
      return trap("a format with a field that does not suit the type of its argument");
    }
    if (is_erratic(field, site.arguments[field.argument + 1].type)) {
      return trap(kErratic);
    }
    pieces.back().field = std::move(field);
    pieces.emplace_back();
  }
  return pieces;
}

Text filled_in(const Call& call, const Pieces& pieces) {
  std::string out;
  for (const auto& [text, field] : pieces) {
    out += text;
    if (field) {
      append_field(*field, call.type(field->argument + 1), call.arguments[field->argument + 1],
                   out);
    }
  }
  return call.arena().copy(out);
}

template <bool IsPrintf>
Checked<Text> fill_in(const Call& call, Text format) {
  if (const auto* prepared = call.prepared<Pieces>()) {
    return filled_in(call, *prepared);
  }
  return read_pieces(format, call.site, IsPrintf).transform([&](const Pieces& pieces) {
    return filled_in(call, pieces);
  });
}

template <bool IsPrintf>
void prepare_pieces(CallSite& site) {
  const std::optional<Value>& format = site.arguments[0].constant;
  if (Checked<Pieces> pieces =
          format ? read_pieces(format->datum().bytes(), site, IsPrintf) : trap("")) {
    site.prepared = std::make_shared<Pieces>(std::move(*pieces));
    site.traps = false;
  }
}

template <bool IsPrintf>
void choose_shown_types(CallSite& site) {
  for (Argument& argument : site.arguments) {
    Type& type = argument.type;
    if (!type.is_integer() && type.id != TypeId::Boolean) {
      type = type.is_numeric() ? TypeId::Double : TypeId::Varchar;
    }
  }
  const std::optional<Value>& format = site.arguments[0].constant;
  if (format &&
      Text(read_pieces(format->datum().bytes(), site, IsPrintf).error_or("")) == kErratic) {
    throw Error(ErrorKind::Unsupported, kErratic);
  }
}

template <bool IsPrintf>
void add_filling(Table& table, std::string_view name) {
  using enum TypeId;
  table.add<fill_in<IsPrintf>>(name).specialise(prepare_pieces<IsPrintf>);
  table.add<fill_in<IsPrintf>>(name)
      .as({Varchar, kAnyType}, Varchar)
      .variadic()
      .takes_whole()
      .resolve(choose_shown_types<IsPrintf>)
      .specialise(prepare_pieces<IsPrintf>);
}

}  // namespace

void add_formatting(Table& table) {
  add_filling<true>(table, "printf");
  add_filling<false>(table, "format");
}

}  // namespace tenon::functions
