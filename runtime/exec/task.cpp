#include "runtime/exec/task.h"

#include <iterator>
#include <tuple>

namespace tenon::runtime {
namespace {

size_t bytes_of(const Miss& miss) {
  size_t bytes = sizeof(Miss) + miss.conjunct.size();
  for (const Value& value : miss.key) {
    const bool has_bytes = value.type().is_bytes() && !value.is_null();
    bytes += sizeof(Value) + (has_bytes ? value.datum().bytes().size() : 0);
  }
  return bytes;
}

}  // namespace

void reserve_more(Reservation& memory, size_t bytes) {
  if (memory.account().budget() == nullptr) {
    memory = Reservation(Account::current(), memory.bytes());
  }
  memory.resize(memory.bytes() + bytes);
}

Limits limits_for(const PipelineCode& pipeline) {
  const auto keeps_none = [](const StepCode& step) {
    return step.kind == StepCode::Kind::Limit && step.first == step.last;
  };
  return {std::vector<uint64_t>(pipeline.limits), std::ranges::any_of(pipeline.steps, keeps_none)};
}

void MissList::add(Miss miss) {
  reserve_more(memory_, bytes_of(miss));
  misses_.push_back(std::move(miss));
}

void MissList::settle() {
  std::ranges::stable_sort(misses_, [](const Miss& left, const Miss& right) {
    return std::tie(left.row, left.join) < std::tie(right.row, right.join);
  });
  const auto repeats = std::ranges::unique(misses_, [](const Miss& left, const Miss& right) {
    return left.row == right.row && left.join == right.join && left.key == right.key;
  });
  misses_.erase(repeats.begin(), repeats.end());
  memory_.resize(std::ranges::fold_left(
      misses_, size_t{0}, [](size_t bytes, const Miss& miss) { return bytes + bytes_of(miss); }));
}

void MissList::move_to(MissList& target, size_t first_row) {
  reserve_more(target.memory_, bytes());
  for (Miss& miss : misses_) {
    miss.row += first_row;
  }
  std::ranges::move(misses_, std::back_inserter(target.misses_));
  clear();
}

void MissList::clear() {
  misses_.clear();
  memory_.resize(0);
}

}  // namespace tenon::runtime
