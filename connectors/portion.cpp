#include "connectors/portion.h"

#include "common/names.h"

namespace tenon::io {

Account reading_account(const Host& host, std::string_view relation) {
  return {host.budget, Budget::Use::Work, "reading " + printable(relation)};
}

Account writing_account(const Host& host) {
  return {host.budget, Budget::Use::Work, "writing the output"};
}

}  // namespace tenon::io
