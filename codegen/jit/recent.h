#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <pthread.h>

namespace tenon::codegen {

/// The values of one type that the process has used last, up to a total weight. Any thread may use
/// it.
template <typename T, size_t kMostWeight>
class Recent {
 public:
  static Recent& get() {
    // Never destroyed: a host's threads may compile while it exits.
    static auto* const recent = new Recent;
    return *recent;
  }

  std::optional<T> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto place = places_.find(key);
    if (place == places_.end()) {
      return std::nullopt;
    }
    entries_.splice(entries_.begin(), entries_, place->second);
    return place->second->value;
  }

  void keep(const std::string& key, T value, size_t weight) {
    const std::scoped_lock lock(mutex_);
    if (weight > kMostWeight || places_.contains(key)) {
      return;
    }
    entries_.push_front({key, std::move(value), weight});
    weight_ += weight;
    places_[key] = entries_.begin();
    while (weight_ > kMostWeight) {
      weight_ -= entries_.back().weight;
      places_.erase(entries_.back().key);
      entries_.pop_back();
    }
  }

 private:
  struct Entry {
    std::string key;
    T value;
    size_t weight;
  };

  Recent() {
    // A child of fork must not inherit the lock from a thread that it does not have.
    const auto unlock = [] { get().mutex_.unlock(); };
    pthread_atfork([] { get().mutex_.lock(); }, unlock, unlock);
  }

  std::mutex mutex_;
  /// The newest first.
  std::list<Entry> entries_;
  std::map<std::string, typename std::list<Entry>::iterator> places_;
  size_t weight_ = 0;
};

}  // namespace tenon::codegen
