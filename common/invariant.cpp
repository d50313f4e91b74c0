#include "common/invariant.h"

#include <fmt/format.h>

#include "common/error.h"

namespace tenon {

void throw_broken_invariant(std::string_view claim, std::source_location place) {
  const std::string_view path = place.file_name();
  throw Error(ErrorKind::Internal, fmt::format("it should hold that {} ({}:{})", claim,
                                               path.substr(path.rfind('/') + 1), place.line()));
}

}  // namespace tenon
