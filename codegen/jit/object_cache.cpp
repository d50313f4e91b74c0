#include "codegen/jit/object_cache.h"

#include <cstdlib>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include "codegen/jit/recent.h"

namespace tenon::codegen {
namespace {

using RecentObjects = Recent<std::string, size_t{4} << 20>;

/// Never destroyed, like the others.
ObjectStore* store = nullptr;

}  // namespace

void use_object_store(std::unique_ptr<ObjectStore> lasting) {
  store = lasting.release();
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
  if (std::optional<std::string> object = recent.find(key); object || store == nullptr) {
    return object;
  }
  const std::optional<std::string> entry = store->load(key);
  if (!entry || entry->size() < key.size()) {
    return std::nullopt;
  }
  std::string object = entry->substr(key.size());
  if (!entry->starts_with(object_key({key, object}))) {
    return std::nullopt;
  }
  recent.keep(key, object, object.size());
  return object;
}

void keep_object(const std::string& key, const std::string& object) {
  RecentObjects& recent = RecentObjects::get();
  recent.keep(key, object, object.size());
  if (store != nullptr) {
    store->save(key, object_key({key, object}) + object);
  }
}

}  // namespace tenon::codegen
