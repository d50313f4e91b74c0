#include "connectors/formats/messages/cell_reader.h"

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/formats/json/flat_reader.h"
#include "connectors/formats/messages/messages.h"
#include "connectors/formats/text/json_values.h"
#include "connectors/formats/text/plain_reader.h"

namespace tenon::io {
namespace {

using Kind = JsonValue::Kind;

/// Nothing unless `text` has the commonest spelling of its type.
Cell read_plain(const FieldParser& parser, std::string_view text) {
  Cell cell;
  with_plain_reader(parser, parser.plain_mark(), [&]<typename Reader>(const Reader& read) {
    if (typename Reader::Value value{}; read(text, value)) {
      cell = Datum::of(value);
    }
    return cell.has_value();
  });
  return cell;
}

}  // namespace

CellReader::CellReader(const Schema& columns)
    : target_{.columns = columns}, parser_(std::make_unique<json::Parser>()) {}
CellReader::~CellReader() = default;

template <typename Action>
auto CellReader::explaining(CellPlace place, const Action& action) {
  try {
    return action();
  } catch (const simdjson::simdjson_error& error) {
    throw BadMessage{fmt::format("{} is not a JSON object: {}", excerpt(place.object),
                                 json::words_for(error.error()))};
  } catch (const json::BadJson& bad) {
    fail_row(place.object, bad.problem);
  } catch (const json::BadValue& bad) {
    throw BadMessage{bad.parser.complaint(bad.text, place.column)};
  }
}

JsonValue CellReader::value(std::string_view written, CellPlace place) {
  if (written.empty() || written == "null") {
    return {};
  }
  if (written[0] == '[' || written[0] == '{') {
    return {written[0] == '[' ? Kind::Array : Kind::Object, written};
  }
  if (written[0] != '"') {
    return {Kind::Bare, written};
  }
  if (!written.contains('\\')) {
    return {Kind::String, written.substr(1, written.size() - 2)};
  }
  return explaining(place, [&] {
    parser_->load(written);
    json::ondemand::document document = parser_->document();
    return JsonValue{Kind::String, arena_.copy(document.get_string().value())};
  });
}

Cell CellReader::read(JsonValue value, const Type& type, CellPlace place) {
  if (value.kind == Kind::Null) {
    return std::nullopt;
  }
  return explaining(place, [&] {
    if (value.kind == Kind::String || value.kind == Kind::Bare) {
      return read_scalar(value, type);
    }
    parser_->load(value.text);
    json::ondemand::document document = parser_->document();
    json::ondemand::value container = document.get_value();
    return json::read_value(container, type, target_, {}, arena_);
  });
}

Cell CellReader::read_scalar(JsonValue value, const Type& type) {
  const bool is_bare = value.kind == Kind::Bare;
  if (!is_bare && type.id == TypeId::Varchar) {
    return Datum::of_bytes(value.text);
  }
  if (type.is_json()) {
    if (is_bare) {
      json::check_bare_token(value.text);
    }
    return Datum::of_bytes(is_bare ? value.text : arena_.copy(json_quoted(value.text)));
  }
  if (!is_bare && type.id != TypeId::Blob && trimmed(value.text).empty()) {
    return std::nullopt;
  }
  const FieldParser parser(type, target_, is_bare ? Spelling{DecimalMark::Point} : Spelling{});
  if (const Cell plain =
          !is_bare || has_bare_form(type) ? read_plain(parser, value.text) : Cell()) {
    return plain;
  }
  if (is_bare) {
    json::check_bare_token(value.text);
  }
  const Cell cell = parser.parse(value.text, arena_);
  if (!cell) {
    throw json::BadValue{parser, std::string(value.text)};
  }
  return cell;
}

void CellReader::check(std::string_view written, CellPlace place) {
  const JsonValue found = value(written, place);
  explaining(place, [&] {
    if (found.kind == Kind::Bare) {
      json::check_bare_token(written);
    } else if (found.kind == Kind::Array || found.kind == Kind::Object) {
      parser_->load(written);
      json::ondemand::document document = parser_->document();
      json::ondemand::value container = document.get_value();
      json::check_value(container);
    }
  });
}

void fail_row(std::string_view object, std::string_view problem) {
  throw BadMessage{fmt::format("{} cannot be read as a row: {}", excerpt(object), problem)};
}

}  // namespace tenon::io
