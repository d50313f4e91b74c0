#include "connectors/formats/json/json_layout.h"

#include <algorithm>

#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/json/json_framers.h"
#include "connectors/formats/json/json_survey.h"
#include "connectors/formats/json/row_decoder.h"

namespace tenon::io {
namespace {

enum class Form { Lines, Array, Objects };

class JsonDecoder final : public Decoder {
 public:
  explicit JsonDecoder(Target target) : target_(std::move(target)) {}

  Decoded decode(const Chunk& chunk, size_t begin) const override {
    return JsonRowDecoder::decode(target_, chunk, begin);
  }

 private:
  Target target_;
};

class JsonLayout final : public Layout {
 public:
  JsonLayout(Form form, size_t preamble_size, std::string_view path)
      : form_(form), preamble_size_(preamble_size), path_(path) {}

  size_t preamble_size() const override { return preamble_size_; }
  bool needs_line_end() const override { return false; }

  std::unique_ptr<Framer> make_framer() const override {
    if (form_ == Form::Lines) {
      return std::make_unique<LineFramer>();
    }
    return std::make_unique<ValueFramer>(form_ == Form::Array, path_);
  }

  std::unique_ptr<Decoder> make_decoder(Target target) const override {
    return std::make_unique<JsonDecoder>(std::move(target));
  }

  void survey(const Chunk* chunk, Survey& survey) const override {
    if (chunk == nullptr) {
      return;
    }
    JsonSurveyor surveyor(survey);
    JsonRecords records(*chunk, 0);
    while (const std::optional<RecordSpan> span = records.next()) {
      surveyor.see(chunk->text().substr(span->begin, span->end - span->begin));
    }
  }

  std::string describe() const override {
    if (form_ == Form::Lines) {
      return "json, one object on each line";
    }
    return form_ == Form::Array ? "json, an array" : "json, objects one after another";
  }

 private:
  Form form_;
  size_t preamble_size_;
  std::string path_;
};

/// Nothing if it takes more text to tell.
std::optional<Form> form_of(std::string_view text, const Sample& sample) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) {
    return sample.ended ? std::optional(Form::Lines) : std::nullopt;
  }
  text.remove_prefix(first);
  const size_t line_end = std::ranges::find_if(text, is_line_end) - text.begin();
  if (text[0] == '[') {
    return Form::Array;
  }
  if (line_end == text.size()) {
    return sample.paused ? std::nullopt : std::optional(Form::Objects);
  }
  // If the first line is no whole object, the next shows whether it goes on or is merely broken.
  const std::string_view line = trimmed(text.substr(0, line_end));
  const std::string_view rest = trimmed(text.substr(line_end));
  if (!line.starts_with('{') || line.ends_with('}')) {
    return Form::Lines;
  }
  if (rest.empty()) {
    return sample.ended ? std::optional(Form::Lines) : std::nullopt;
  }
  return rest.starts_with('{') && !line.ends_with('[') ? Form::Lines : Form::Objects;
}

}  // namespace

std::optional<bool> begins_as_json(std::string_view text, bool ended) {
  text = trimmed(text);
  const bool array = eat(text, "[");
  text = trimmed(text);
  if (text.empty() && !ended) {
    return std::nullopt;
  }
  const bool object = eat(text, "{");
  if (array) {
    return object || text.starts_with(']');
  }
  // A line of CSV may begin with a UUID in braces.
  text = trimmed(text);
  if (object && text.empty() && !ended) {
    return std::nullopt;
  }
  return object && (text.empty() || text[0] == '"' || text[0] == '}');
}

bool is_closed_object(std::string_view text) {
  text = trimmed(text);
  return text.starts_with('{') && text.ends_with('}') &&
         ValueFramer(false, "").scan(text, false) == text.size();
}

std::shared_ptr<const Layout> sniff_json(const Sample& sample) {
  const std::optional<size_t> begin = after_lines(sample, sample.options.skip.value_or(0));
  const std::optional<Form> form =
      begin ? form_of(sample.text.substr(*begin), sample) : std::nullopt;
  return form ? std::make_shared<JsonLayout>(*form, *begin, sample.path) : nullptr;
}

}  // namespace tenon::io
