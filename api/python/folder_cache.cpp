#include "api/python/folder_cache.h"

#include <cstdio>
#include <utility>

namespace tenon::python {
namespace {

using Draft = TableStore::Draft;
using Mapping = TableStore::Mapping;

}  // namespace

FolderCache::FolderCache(std::string path, size_t threads, nb::handle opener)
    : opener_(opener), folder_(std::move(path), threads, [this](const std::string& message) {
        const std::scoped_lock guard(mutex_);
        warnings_.push_back(message);
      }) {}

tenon_table_cache FolderCache::calls() {
  const auto map = [](void* context, const char* name, const char* version, const void** bytes,
                      size_t* size, void** mapping) {
    std::optional<Mapping> found = of(context).folder_.map(name, version);
    if (!found) {
      return 1;
    }
    *bytes = found->bytes.data();
    *size = found->bytes.size();
    *mapping = new Mapping(std::move(*found));
    return 0;
  };
  const auto draft = [](void* context, const char* name, const char* version,
                        int exclusive) -> void* {
    return of(context).folder_.draft(name, version, exclusive != 0).release();
  };
  const auto write = [](void* begun, const void* bytes, size_t size) {
    return static_cast<Draft*>(begun)->write({static_cast<const char*>(bytes), size}) ? 0 : 1;
  };
  return {.context = this,
          .map = map,
          .unmap = [](void* mapping) { delete static_cast<Mapping*>(mapping); },
          .draft = draft,
          .write = write,
          .commit = [](void* begun) { return static_cast<Draft*>(begun)->commit() ? 0 : 1; },
          .close = [](void* begun) { delete static_cast<Draft*>(begun); },
          .identify = identify,
          .warn = [](void* context, const char* message) { of(context).folder_.warn(message); }};
}

int FolderCache::identify(void* context, const char* name, const char* script, const char* path,
                          char* text, size_t size) {
  return static_cast<int>(call_back([&] {
    const nb::object answer = call_python(of(context).opener_.attr("identify"), name, script, path);
    std::snprintf(text, size, "%s", nb::str(answer[1]).c_str());
    return nb::cast<bool>(answer[0]) ? 0 : 1;
  }));
}

void FolderCache::pass_on_warnings() {
  std::unique_lock guard(mutex_);
  const std::vector<std::string> messages = std::exchange(warnings_, {});
  guard.unlock();
  for (const std::string& message : messages) {
    call_python(opener_.attr("warn"), nb::bytes(message.data(), message.size()));
  }
}

}  // namespace tenon::python
