#pragma once

#include <string>

#include "driver/cache/cache_entry.h"
#include "runtime/events/source.h"
#include "tenon/tenon.h"

namespace tenon::host {

/// The host's cache of tables.
class HostCache final : public TableStore {
 public:
  /// Throws error[usage] if a function is missing.
  explicit HostCache(const tenon_table_cache& calls);

  std::optional<Mapping> map(const std::string& name, const std::string& version) override;
  std::unique_ptr<Draft> draft(const std::string& name, const std::string& version,
                               bool exclusive) override;
  void warn(const std::string& message) override;

  driver::SourceVersion identify(const std::string& relation, const std::string& script,
                                 const std::string& path) const;

 private:
  tenon_table_cache calls_;
};

/// A hash of the `wanted` columns, which are in their plain form, and of how they are cut into
/// batches.
driver::SourceVersion version_of_rows(runtime::Source& rows, const std::vector<bool>& wanted);

}  // namespace tenon::host
