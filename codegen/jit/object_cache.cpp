#include "codegen/jit/object_cache.h"

#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <utility>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <pthread.h>

namespace tenon::codegen {
namespace {

/// The objects that the process has used last.
class RecentObjects {
 public:
  static RecentObjects& get() {
    // Never destroyed: a host's threads may compile while it exits.
    static auto* const objects = new RecentObjects;
    return *objects;
  }

  std::optional<std::string> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto place = places_.find(key);
    if (place == places_.end()) {
      return std::nullopt;
    }
    entries_.splice(entries_.begin(), entries_, place->second);
    return place->second->second;
  }

  void keep(const std::string& key, const std::string& object) {
    const std::scoped_lock lock(mutex_);
    if (places_.contains(key)) {
      return;
    }
    entries_.emplace_front(key, object);
    bytes_ += object.size();
    places_[key] = entries_.begin();
    while (bytes_ > kMostBytes) {
      bytes_ -= entries_.back().second.size();
      places_.erase(entries_.back().first);
      entries_.pop_back();
    }
  }

  std::unique_ptr<ObjectStore> store;

 private:
  static constexpr size_t kMostBytes = size_t{4} << 20;
  using Entries = std::list<std::pair<std::string, std::string>>;

  RecentObjects() {
    const auto unlock = [] { get().mutex_.unlock(); };
    pthread_atfork([] { get().mutex_.lock(); }, unlock, unlock);
  }

  std::mutex mutex_;
  /// The newest first.
  Entries entries_;
  std::map<std::string, Entries::iterator> places_;
  size_t bytes_ = 0;
};

}  // namespace

void use_object_store(std::unique_ptr<ObjectStore> store) {
  RecentObjects::get().store = std::move(store);
}

bool caches_objects() {
  const char* const setting = std::getenv("TENON_CODE_CACHE");
  return setting == nullptr || std::string_view(setting) != "off";
}

std::string object_key(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 digest;
  for (const std::string_view part : parts) {
    digest.update(std::to_string(part.size()) + ':');
    digest.update(part);
  }
  return llvm::toHex(digest.final(), true);
}

// A stored entry is a digest of its key and its object, and then that object.

std::optional<std::string> find_object(const std::string& key) {
  RecentObjects& recent = RecentObjects::get();
  if (std::optional<std::string> object = recent.find(key); object || recent.store == nullptr) {
    return object;
  }
  const std::optional<std::string> entry = recent.store->load(key);
  if (!entry || entry->size() < key.size()) {
    return std::nullopt;
  }
  std::string object = entry->substr(key.size());
  if (!entry->starts_with(object_key({key, object}))) {
    return std::nullopt;
  }
  recent.keep(key, object);
  return object;
}

void keep_object(const std::string& key, const std::string& object) {
  RecentObjects& recent = RecentObjects::get();
  recent.keep(key, object);
  if (recent.store != nullptr) {
    recent.store->save(key, object_key({key, object}) + object);
  }
}

}  // namespace tenon::codegen
