#include "functions/aggregate.h"

#include "functions/function.h"

namespace tenon {

size_t Aggregate::state_bytes() const {
  switch (fold) {
    case Fold::Count:
      return sizeof(Folded::count);
    case Fold::OfLeast:
    case Fold::OfGreatest:
      return 2 * sizeof(Folded);
    case Fold::Native:
      return native_bytes;
    default:
      return sizeof(Folded);
  }
}

std::vector<size_t> Aggregate::held_offsets(const CallSite& site) const {
  if (fold == Fold::Native) {
    return std::vector<size_t>(begins_with_held_bytes ? 1 : 0);
  }
  std::vector<size_t> offsets;
  for (size_t index = 0; fold != Fold::Count && index < row_arguments; ++index) {
    if (site.arguments[index].type.is_bytes()) {
      offsets.push_back((index * sizeof(Folded)) + offsetof(Folded, value));
    }
  }
  return offsets;
}

}  // namespace tenon
