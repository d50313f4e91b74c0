#include <simdjson.h>

#include "connectors/bytes/byte_scan.h"

namespace tenon::io {

bool is_utf8(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace tenon::io
