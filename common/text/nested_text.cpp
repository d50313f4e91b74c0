#include "common/text/nested_text.h"

#include <algorithm>
#include <cmath>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/convert.h"
#include "common/text/json_mending.h"
#include "common/text/json_node.h"
#include "common/text/opaque.h"

namespace tenon {
namespace {

using Kind = NestedType::Kind;

bool is_container(const Type& type) {
  return type.nested && type.nested->kind != Kind::Other;
}

std::string text_of(const Type& type, Datum value) {
  return type.nested ? format_nested(*type.nested, value.bytes()) : format_value(type, value);
}

/// Whether the text could be taken for punctuation, for padding or for NULL when it is read back.
bool needs_quotes(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  return text.empty() || is_space(text.front()) || is_space(text.back()) ||
         same_name(text, "null") || text.find_first_of("\"'(),:=[]{}") != std::string_view::npos;
}

void append_quoted(std::string_view text, std::string& out) {
  out += '\'';
  for (const char c : text) {
    if (c == '\'' || c == '\\') {
      out += '\\';
    }
    out += c;
  }
  out += '\'';
}

void append_item(Kind parent, const Type& type, std::optional<Datum> item, std::string& out) {
  if (!item) {
    out += "NULL";
    return;
  }
  const std::string text = text_of(type, *item);
  const bool is_bare = is_container(type) || (parent == Kind::List && type.id == TypeId::Json);
  if (!is_bare && needs_quotes(text)) {
    append_quoted(text, out);
  } else {
    out += text;
  }
}

void append_json_number(double number, const std::string& text, std::string& out) {
  if (std::isfinite(number)) {
    out += text;
  } else if (std::isnan(number)) {
    out += "\"NaN\"";
  } else {
    out += number < 0 ? "\"-Infinity\"" : "\"Infinity\"";
  }
}

/// A host or a file may call any text JSON, and one line cannot hold the breaks that JSON may have.
void append_json_text(std::string_view text, std::string& out) {
  std::shared_ptr<void> holder;
  if (parse_json(text, holder)) {
    append_compact_json(text, out);
  } else {
    out += json_quoted(text);
  }
}

void append_json_container(const NestedType& type, std::string_view encoded, std::string& out) {
  const NestedView items(type, encoded);
  out += type.kind == Kind::List ? '[' : '{';
  const size_t first = type.kind == Kind::Union ? std::max<size_t>(items.size(), 1) - 1 : 0;
  for (size_t i = first; i < items.size(); ++i) {
    if (i > first) {
      out += ',';
    }
    if (type.kind == Kind::Map) {
      const std::optional<Datum> key = items[i];
      out += json_quoted(key ? text_of(type.item_type(i), *key) : "NULL") + ':';
      ++i;
    } else if (type.kind != Kind::List) {
      out += json_quoted(type.children[i % type.children.size()].name) + ':';
    }
    append_json(type.item_type(i), items[i], out);
  }
  out += type.kind == Kind::List ? ']' : '}';
}

}  // namespace

std::string format_nested(const NestedType& type, std::string_view encoded) {
  if (type.kind == Kind::Other) {
    return format_opaque(type.format, encoded);
  }
  const NestedView items(type, encoded);
  if (type.kind == Kind::Union) {
    const std::optional<Datum> member = items[items.size() - 1];
    return member ? text_of(type.item_type(items.size() - 1), *member) : "NULL";
  }
  std::string out(1, type.kind == Kind::List ? '[' : '{');
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) {
      out += type.kind == Kind::Map && i % 2 == 1 ? "=" : ", ";
    }
    if (type.kind == Kind::Struct) {
      append_quoted(type.children[i % type.children.size()].name, out);
      out += ": ";
    }
    append_item(type.kind, type.item_type(i), items[i], out);
  }
  out += type.kind == Kind::List ? ']' : '}';
  return out;
}

void append_json(const Type& type, std::optional<Datum> value, std::string& out) {
  if (!value) {
    out += "null";
  } else if (is_container(type)) {
    append_json_container(*type.nested, value->bytes(), out);
  } else if (type.id == TypeId::Varchar) {
    out += json_quoted(value->bytes());
  } else if (type.id == TypeId::LooseJson) {
    out += value->bytes();
  } else if (type.id == TypeId::Json) {
    append_json_text(value->bytes(), out);
  } else if (type.is_floating()) {
    const double number = type.id == TypeId::Float ? value->as<float>() : value->as<double>();
    append_json_number(number, format_value(type, *value), out);
  } else if (type.nested && type.nested->format == "e") {
    append_json_number(half_to_float(value->bytes()), text_of(type, *value), out);
  } else if (type.is_numeric() || type.id == TypeId::Boolean ||
             (type.nested && type.nested->format.starts_with("d:"))) {
    const std::string text = text_of(type, *value);
    // DuckDB writes a DECIMAL that has no integer digits as `.5`, which JSON does not allow.
    const size_t digits = text.starts_with('-') ? 1 : 0;
    out.append(text, 0, digits).append(text[digits] == '.' ? "0" : "").append(text, digits);
  } else {
    out += json_quoted(text_of(type, *value));
  }
}

}  // namespace tenon
