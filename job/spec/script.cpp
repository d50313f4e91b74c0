#include "job/spec/script.h"

#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/url.h"
#include "job/files/files.h"

namespace tenon::job {

std::string Script::resolve(const std::string& named) const {
  if (named == "-" || named.empty() || is_url(named) || is_special_file(path)) {
    return named;
  }
  return std::filesystem::path(path).parent_path() / named;
}

Script read_script(const std::string& path) {
  Script script{.path = path};
  File file = File::for_reading(script.path);
  std::array<char, size_t{64} << 10> piece;
  while (const size_t count = file.read_some(piece)) {
    script.sql.append(piece.data(), count);
    if (script.sql.size() > limits::kSqlBytes) {
      throw Error(ErrorKind::Limit, fmt::format("the script '{}' is larger than {} MiB",
                                                script.path, limits::kSqlBytes >> 20));
    }
  }
  if (script.sql.starts_with(kByteOrderMark)) {
    script.sql.erase(0, kByteOrderMark.size());
  }
  return script;
}

}  // namespace tenon::job
