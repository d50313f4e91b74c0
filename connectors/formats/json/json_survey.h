#pragma once

#include <memory>
#include <string_view>

#include "connectors/formats/text/survey.h"

namespace tenon::io {

namespace json {
class Parser;
}

/// Shows JSON objects to a survey.
class JsonSurveyor {
 public:
  explicit JsonSurveyor(Survey& survey);
  ~JsonSurveyor();

  /// A malformed object is left for the decoder to report.
  void see(std::string_view object);

 private:
  void note_fault(std::string_view problem);

  Survey& survey_;
  std::unique_ptr<json::Parser> parser_;
};

}  // namespace tenon::io
