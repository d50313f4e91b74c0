#include "connectors/warnings.h"

#include <utility>

namespace tenon::io {
namespace {

constexpr size_t kMostOfAKind = 5;

}  // namespace

void Warnings::add(std::string_view kind, std::string_view subject,
                   const std::function<std::string()>& message) {
  const std::scoped_lock lock(mutex_);
  auto known = subjects_.find(kind);
  if (known == subjects_.end()) {
    known = subjects_.try_emplace(std::string(kind)).first;
  }
  auto& subjects = known->second;
  if (subjects.size() == kMostOfAKind || subjects.contains(subject)) {
    return;
  }
  subjects.emplace(subject);
  waiting_.push_back(message() +
                     (subjects.size() == kMostOfAKind ? " (no more of these are shown)" : ""));
  has_waiting_ = true;
}

void Warnings::add(std::string message) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(message));
  has_waiting_ = true;
}

void Warnings::pass_on(const Warn& warn) {
  if (!has_waiting_) {
    return;
  }
  std::unique_lock lock(mutex_);
  const std::vector<std::string> messages = std::exchange(waiting_, {});
  has_waiting_ = false;
  lock.unlock();
  for (const std::string& message : messages) {
    warn(message);
  }
}

}  // namespace tenon::io
