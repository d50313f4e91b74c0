#include "common/script_memory.h"

#include <fmt/format.h>

#include "common/budget.h"

namespace tenon {

ScriptMemory::ScriptMemory(std::optional<uint64_t> limit, uint64_t used)
    : most_(Budget(limit).limit() + Budget::kWorkAllowance), used_(used) {}

void ScriptMemory::fail(std::optional<Span> span) const {
  throw Error(ErrorKind::Limit,
              fmt::format("the SQL is too large to compile within the memory_limit of {}",
                          most_ - Budget::kWorkAllowance),
              span, "SET memory_limit higher, or put long lists of values in a file and join that");
}

}  // namespace tenon
