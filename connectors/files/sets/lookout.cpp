#include "connectors/files/sets/lookout.h"

#include <algorithm>
#include <utility>

namespace tenon::io {
namespace {

/// A listing of so few names is made as soon as there is a change.
constexpr size_t kSmallListing = 256;
/// How many times its cost lies between two listings, with news and without.
constexpr int kPauseAfterNews = 20;
constexpr int kPauseWithoutNews = 400;
constexpr auto kPauseWhileWaiting = std::chrono::milliseconds(200);

}  // namespace

bool Lookout::is_due() {
  has_news_ |= watch_ != nullptr && watch_->has_news();
  const Clock::duration pause = Clock::now() - listed_at_;
  if (has_news_ || (is_waiting_ && pause >= kPauseWhileWaiting)) {
    return is_small_ || pause >= kPauseAfterNews * cost_;
  }
  return pause >= kPauseWithoutNews * cost_;
}

bool Lookout::may_have_news() {
  return is_due() || has_news_ || is_small_ || watch_ == nullptr;
}

void Lookout::note(const Listing& listing, Clock::time_point began, Warnings& warnings) {
  listed_at_ = Clock::now();
  const Clock::duration cost = listed_at_ - began;
  cost_ = std::min(cost, std::exchange(last_cost_, cost));
  is_small_ = listing.effort <= kSmallListing;
  has_news_ = is_waiting_ = false;
  for (const std::string& folder : listing.folders) {
    // What changed before the watch began would go unheard.
    has_news_ |= watch_ != nullptr && watch_->add(folder);
  }
  for (const std::string& problem : listing.problems) {
    warnings.add("unreadable", problem, [&] { return problem + "; it will be tried again"; });
  }
}

}  // namespace tenon::io
