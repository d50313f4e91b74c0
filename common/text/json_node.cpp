#include "common/text/json_node.h"

#include <array>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

namespace tenon {

JsonNode::Kind JsonNode::kind() const {
  switch (tag()) {
    case '"': {
      const std::string_view text = stored_text();
      const bool is_marked = is_mended_ && text.size() > 1 && text[0] == '\0' && text[1] != '\0';
      return is_marked ? Kind::Verbatim : Kind::String;
    }
    case 'l':
      return number<int64_t>() < 0 ? Kind::Signed : Kind::Unsigned;
    case 'u':
      return Kind::Unsigned;
    case 'd':
      return Kind::Double;
    case '[':
      return Kind::Array;
    case '{':
      return Kind::Object;
    case 'n':
      return Kind::Null;
    default:
      return Kind::Boolean;
  }
}

size_t JsonNode::size() const {
  size_t count = 0;
  for_each([&](std::string_view /*key*/, JsonNode /*value*/) { ++count; });
  return count;
}

std::optional<JsonNode> JsonNode::member(std::string_view name) const {
  for (uint32_t at = at_ + 1, end = is_object() ? after() - 1 : 0; at < end;
       at = node_at(at + 1).after()) {
    if (node_at(at).stored_text() == name) {
      return node_at(at + 1);
    }
  }
  return std::nullopt;
}

std::optional<JsonNode> JsonNode::element(int64_t index) const {
  index += index < 0 ? static_cast<int64_t>(size()) : 0;
  for (uint32_t at = at_ + 1, end = is_array() ? after() - 1 : 0; at < end;
       at = node_at(at).after()) {
    if (index-- == 0) {
      return node_at(at);
    }
  }
  return std::nullopt;
}

void write_json_string(std::string_view text, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  for (const char c : text) {
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') [[likely]] {
      out += c;
    } else if (const size_t known = kEscaped.find(c); known != std::string_view::npos) {
      out.append({'\\', kLetters[known]});
    } else {
      out.append("\\u00").append({c < 16 ? '0' : '1', "0123456789ABCDEF"[c % 16]});
    }
  }
  out += '"';
}

/// The shortest digits, with an exponent only below 1e-6 and from 1e21.
[[gnu::noinline]] void write_json_double(double number, std::string& out) {
  out += std::signbit(number) && !std::isnan(number) ? "-" : "";
  if (!std::isfinite(number)) {
    out += std::isnan(number) ? "NaN" : "Infinity";
    return;
  }
  std::array<char, 32> buffer{};
  std::to_chars(buffer.begin(), buffer.end(), std::abs(number), std::chars_format::scientific);
  std::string digits = buffer.data();
  const int exponent = std::stoi(digits.substr(digits.find('e') + 1));
  digits.erase(digits.find('e'));
  if (exponent < -6 || exponent >= 21) {
    out += fmt::format("{}e{}", digits, exponent);
    return;
  }
  std::erase(digits, '.');
  if (exponent < 0) {
    out.append("0.").append(-exponent - 1, '0').append(digits);
    return;
  }
  digits.resize(std::max<size_t>(digits.size(), exponent + 2), '0');
  out += digits.insert(exponent + 1, 1, '.');
}

void write_json(JsonNode node, std::string& out) {
  using enum JsonNode::Kind;
  const JsonNode::Kind kind = node.kind();
  if (kind == Array || kind == Object) {
    out += kind == Array ? '[' : '{';
    const size_t start = out.size();
    node.for_each([&](std::string_view key, JsonNode value) {
      out += out.size() > start ? "," : "";
      if (kind == Object) {
        write_json_string(key, out);
        out += ':';
      }
      write_json(value, out);
    });
    out += kind == Array ? ']' : '}';
  } else if (kind == String) {
    write_json_string(node.text(), out);
  } else if (kind == Double) {
    write_json_double(node.number<double>(), out);
  } else if (kind == Signed) {
    out += fmt::format_int(node.number<int64_t>()).c_str();
  } else if (kind == Unsigned) {
    out += fmt::format_int(node.number<uint64_t>()).c_str();
  } else {
    out += kind == Verbatim ? node.text()
           : kind == Null   ? "null"
           : node.boolean() ? "true"
                            : "false";
  }
}

}  // namespace tenon
