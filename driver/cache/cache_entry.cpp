#include "driver/cache/cache_entry.h"

#include <chrono>
#include <thread>
#include <utility>

#include "codegen/jit/object_cache.h"
#include "common/text/zone_database.h"
#include "driver/cache/build_id.h"

namespace tenon::driver {
namespace {

/// The other process may be stopped, or be waiting for a server.
constexpr std::chrono::minutes kLongestWaitForDraft{1};
constexpr std::chrono::milliseconds kDraftPolling{5};

}  // namespace

std::string version_digest(std::string_view version) {
  return codegen::object_key({version, build_id(), zone_database_version()});
}

CacheEntry::CacheEntry(Provenance source, std::string_view recipe, std::string source_version)
    : source_(std::move(source)),
      source_version_(std::move(source_version)),
      name_(codegen::object_key({source_.place, recipe})),
      version_(version_digest(name_ + source_version_)) {}

std::optional<TableStore::Mapping> CacheEntry::map() const {
  return source_.store->map(name_, version_);
}

std::optional<TableStore::Mapping> CacheEntry::find(const std::function<void()>& check_cancelled) {
  if (std::optional<TableStore::Mapping> found = map()) {
    return found;
  }
  const auto deadline = std::chrono::steady_clock::now() + kLongestWaitForDraft;
  bool has_waited = false;
  draft_ = source_.store->draft(name_, version_, true);
  while (draft_ == nullptr && std::chrono::steady_clock::now() < deadline) {
    check_cancelled();
    std::this_thread::sleep_for(kDraftPolling);
    has_waited = true;
    draft_ = source_.store->draft(name_, version_, true);
  }
  // Whoever had the last draft may have committed it.
  if (std::optional<TableStore::Mapping> found = map()) {
    draft_.reset();
    return found;
  }
  // What another could not cache, all may have to make, and better at once than in turn.
  if (has_waited) {
    draft_ = source_.store->draft(name_, version_, false);
  }
  return std::nullopt;
}

std::optional<std::string> CacheEntry::doubt() const {
  const SourceVersion now = source_.look();
  if (now == source_version_) {
    return std::nullopt;
  }
  return now.error_or("it changed while it was read");
}

std::string remembered(const Provenance& source, std::string_view subject,
                       const std::function<std::string()>& make,
                       const std::function<void()>& check_cancelled) {
  const SourceVersion version = source.look();
  if (!version) {
    return make();
  }
  CacheEntry entry(source, subject, *version);
  if (const std::optional<TableStore::Mapping> found = entry.find(check_cancelled)) {
    return {found->bytes.begin(), found->bytes.end()};
  }
  std::string text = make();
  if (!entry.doubt() && entry.draft().write(text)) {
    entry.draft().commit();
  }
  return text;
}

}  // namespace tenon::driver
