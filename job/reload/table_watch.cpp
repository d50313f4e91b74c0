#include "job/reload/table_watch.h"

#include <algorithm>
#include <utility>

namespace tenon::job {
namespace {

constexpr int64_t kLongestSettling = 500 * runtime::kMillisecond;
constexpr int64_t kSettlingWhenAsked = 50 * runtime::kMillisecond;

}  // namespace

Sighting look_at(Inputs& inputs, const bound::Relation& relation) {
  try {
    const std::optional<std::string> version =
        inputs.is_live(relation) ? std::nullopt : inputs.open(relation)->look_for_version();
    return {version.value_or("its rows pass only once"), version.has_value(),
            !inputs.path_of(relation)};
  } catch (...) {
    return {current_error().message()};
  }
}

void TableWatch::ask(int64_t now) {
  is_asked_ = true;
  due_ = now;
}

bool TableWatch::take(const Sighting& sighting, int64_t now) {
  const bool is_new = is_asked_ || sighting != known_;
  if (is_new && !sighting.has_snapshots && std::exchange(candidate_, sighting) != sighting) {
    restless_since_ = restless_since_.value_or(now);
    const int64_t settling = is_asked_ ? kSettlingWhenAsked : kLongestSettling;
    due_ = now + std::min(interval_.value_or(settling), settling);
    return false;
  }
  candidate_.reset();
  restless_since_.reset();
  is_asked_ = false;
  due_ = interval_.transform([now](int64_t interval) { return now + interval; });
  return is_new;
}

}  // namespace tenon::job
