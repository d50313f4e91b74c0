#include "connectors/variables.h"

#include <cstdlib>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {

std::string expand_variables(std::string_view text, std::string_view subject,
                             std::vector<std::string>* found) {
  std::string value;
  for (size_t open = 0; (open = text.find("${")) != std::string_view::npos;) {
    const size_t close = text.find('}', open);
    if (close == std::string_view::npos) {
      throw Error(ErrorKind::Usage, fmt::format("{} has a ${{ without its }}", subject));
    }
    const std::string variable(text.substr(open + 2, close - open - 2));
    const char* content = std::getenv(variable.c_str());
    if (content == nullptr) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} reads the environment variable {}, which is not set", subject,
                              printable(variable)));
    }
    if (found != nullptr) {
      found->emplace_back(content);
    }
    value += text.substr(0, open);
    value += content;
    text.remove_prefix(close + 1);
  }
  return value += text;
}

}  // namespace tenon::io
