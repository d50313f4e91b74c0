#include "connectors/formats/json/json_survey.h"

#include "connectors/formats/text/json_values.h"

namespace tenon::io {
namespace {

/// Objects with more keys than this use them as data. They are kept whole.
constexpr size_t kMostStructFields = 1000;

void see_value(json::ondemand::value& value, Shape& shape, const TextOptions& options,
               size_t depth) {
  const std::string_view token = json::token_of(value);
  if (token[0] != '"' && token != "null" && !options.all_varchar) {
    shape.see_unquoted();
  }
  if (shape.is_text()) {
    return;
  }
  if (token == "{") {
    json::check_depth(depth);
    shape.see(Shape::kStruct);
    for (json::ondemand::field field : value.get_object()) {
      if (shape.members().size() > kMostStructFields) {
        shape.see(Shape::kText);
      } else {
        Shape& member = shape.member(field.unescaped_key(), true);
        see_value(field.value(), member, options, depth + 1);
      }
    }
  } else if (token == "[") {
    json::check_depth(depth);
    shape.see(Shape::kList);
    for (json::ondemand::value element : value.get_array()) {
      see_value(element, shape.element(), options, depth + 1);
    }
  } else if (token[0] == '"') {
    if (const std::string_view text = json::string_of(value, token); !options.null.has(text)) {
      shape.see_string(text, options);
    }
  } else if (token == "true" || token == "false") {
    shape.see_boolean();
  } else if (token != "null") {
    json::check_bare_token(token);
    shape.see_number(token);
  }
}

}  // namespace

JsonSurveyor::JsonSurveyor(Survey& survey)
    : survey_(survey), parser_(std::make_unique<json::Parser>()) {}
JsonSurveyor::~JsonSurveyor() = default;

void JsonSurveyor::see(std::string_view object) {
  ++survey_.rows;
  try {
    parser_->load(object);
    json::ondemand::document document = parser_->document();
    for (json::ondemand::field field : document.get_object()) {
      if (Shape* shape = survey_.column(field.unescaped_key(), true)) {
        see_value(field.value(), *shape, survey_.options(), 1);
      }
    }
  } catch (const simdjson::simdjson_error& error) {
    note_fault(json::words_for(error.error()));
  } catch (const json::BadJson& bad) {
    note_fault(bad.problem);
  }
}

void JsonSurveyor::note_fault(std::string_view problem) {
  if (survey_.first_fault.empty()) {
    survey_.first_fault = problem;
  }
}

}  // namespace tenon::io
