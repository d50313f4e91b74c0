#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "api/python/calls.h"
#include "cache/table_folder.h"

namespace tenon::python {

/// The `cache` of `tenon.compile`: the same folder as the command line's, behind the C interface.
class FolderCache {
 public:
  /// `opener` is a tenon._opener.Opener, which must outlive it.
  FolderCache(std::string path, size_t threads, nb::handle opener);

  tenon_table_cache calls();
  /// Raises, as Python's warnings, those that have come since the last time. It needs the GIL.
  void pass_on_warnings();

 private:
  static FolderCache& of(void* context) { return *static_cast<FolderCache*>(context); }
  static int identify(void* context, const char* name, const char* script, const char* path,
                      char* text, size_t size);

  nb::handle opener_;
  cache::TableFolder folder_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
};

}  // namespace tenon::python
