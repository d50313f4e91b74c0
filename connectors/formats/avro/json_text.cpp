#include "connectors/formats/avro/json_text.h"

#include <cmath>

#include <fmt/format.h>

#include "common/text/base64.h"
#include "common/text/convert.h"
#include "common/text/json_node.h"
#include "connectors/formats/avro/column_types.h"
#include "connectors/formats/avro/scalars.h"

namespace tenon::io::avro {
namespace {

struct JsonWriter {
  void put(const Node& node, size_t depth) {
    if (out.size() > limits::kRecordBytes) {
      throw Damage(
          fmt::format("a value is longer than {} MiB as JSON", limits::kRecordBytes >> 20));
    }
    if (node.kind == Kind::Null) {
      out += "null";
    } else if (node.kind == Kind::Union) {
      put(*node.parts[in.read_index(node.parts.size())], depth);
    } else if (node.kind == Kind::Record) {
      put_record(node, depth);
    } else if (node.kind == Kind::Array || node.kind == Kind::Map) {
      put_items(node, depth);
    } else if (style == JsonStyle::Sql) {
      put_scalar(scalar_type(node), read_scalar(node, in, arena));
    } else {
      put_scalar(plain_type(node.kind), read_plain(node, in));
    }
  }

  void put_record(const Node& record, size_t depth) {
    Cursor::check_depth(depth);
    in.spend(record.members.size());
    out += '{';
    for (const Member& member : record.members) {
      in.spend_on_text(member.name.size());
      put_key(member.name);
      put(*member.type, depth + 1);
      out += ',';
    }
    if (&record == completion.record) {
      out += completion.members;
    }
    close('}');
  }

  void put_items(const Node& node, size_t depth) {
    Cursor::check_depth(depth);
    const bool is_map = node.kind == Kind::Map;
    out += is_map ? '{' : '[';
    in.read_items([&] {
      if (is_map) {
        put_key(read_string(in));
      }
      put(*node.parts[0], depth + 1);
      out += ',';
    });
    close(is_map ? '}' : ']');
  }

  void put_key(std::string_view key) {
    write_json_string(key, out);
    out += ':';
  }

  void close(char bracket) {
    if (out.back() == ',') {
      out.pop_back();
    }
    out += bracket;
  }

  void put_scalar(const Type& type, Datum value) {
    if (type.id == TypeId::Varchar) {
      write_json_string(value.bytes(), out);
    } else if (type.id == TypeId::Blob && style == JsonStyle::Connect) {
      write_json_string(format_base64(value.bytes(), arena), out);
    } else if (type.is_floating()) {
      put_floating(type, value);
    } else if (type.is_numeric() || type.id == TypeId::Boolean) {
      out += format_value(type, value);
    } else {
      write_json_string(format_value(type, value), out);
    }
  }

  void put_floating(const Type& type, Datum value) {
    const double number = type.id == TypeId::Float ? value.as<float>() : value.as<double>();
    if (std::isfinite(number)) {
      out += format_value(type, value);
    } else if (std::isnan(number)) {
      out += R"("NaN")";
    } else {
      out += number > 0 ? R"("Infinity")" : R"("-Infinity")";
    }
  }

  Cursor& in;
  JsonStyle style;
  Arena& arena;
  std::string& out;
  const Completion& completion;
};

}  // namespace

void append_json(const Node& node, Cursor& in, JsonStyle style, Arena& arena, std::string& out,
                 const Completion& completion) {
  JsonWriter{in, style, arena, out, completion}.put(node, 0);
}

}  // namespace tenon::io::avro
