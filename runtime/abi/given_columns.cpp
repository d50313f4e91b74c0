// What kernels call for columns that are still in Arrow's layout, and so were not yet checked.

#include <fmt/format.h>

#include "common/arrow/read_scalars.h"
#include "common/error.h"
#include "common/names.h"
#include "common/text_pool.h"
#include "runtime/abi/abi.h"

namespace tenon::runtime {
namespace {

void keep_failure(CallContext& context) noexcept {
  if (!std::exchange(context.has_failed, true)) {
    context.failure = std::current_exception();
  }
}

}  // namespace

const char* follow_view(CallContext* context, const TextPool* pool, const char* view) {
  try {
    return pool->text_at(view, 0).data();
  } catch (...) {
    keep_failure(*context);
    return nullptr;
  }
}

void refuse_decimal(CallContext* context, const Field* column, const char* value) {
  try {
    throw Error(
        ErrorKind::Input,
        fmt::format("column \"{}\": the value {} (unscaled) is out of range for {}",
                    printable(column->name), arrow_c::load<Int128>(value, 0), column->type.name()));
  } catch (...) {
    keep_failure(*context);
  }
}

}  // namespace tenon::runtime
