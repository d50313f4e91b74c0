#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "common/table_store.h"

namespace tenon::cache {

/// A TableStore in a folder of this machine, which is made when it is first written to.
class TableFolder final : public TableStore {
 public:
  /// `on_warning` hears each message once, on the thread that caused it. `threads` check a file.
  TableFolder(std::string path, size_t threads, std::function<void(const std::string&)> on_warning);

  std::optional<Mapping> map(const std::string& name, const std::string& version) override;
  std::unique_ptr<Draft> draft(const std::string& name, const std::string& version,
                               bool exclusive) override;
  void warn(const std::string& message) override;

 private:
  /// The files of an entry have this path, and a suffix.
  std::string stem_of(const std::string& name) const;

  std::string path_;
  size_t threads_;
  std::function<void(const std::string&)> on_warning_;
  std::mutex mutex_;
  std::set<std::string> warnings_;
};

}  // namespace tenon::cache
