#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "driver/cache/cache_entry.h"
#include "runtime/exec/loader.h"

namespace tenon::driver {

inline constexpr std::string_view kNotOnlyJoined =
    "the query does more with its rows than join them";

std::string uncached_warning(std::string_view relation, std::string_view reason);

/// What a TableOpener gives for a table whose sides may be in a cache. It is opened only when it is
/// first polled.
class CacheableRows final : public runtime::Source {
 public:
  using Open = std::function<std::unique_ptr<runtime::Source>()>;
  /// Gives what reading the source has warned of. A run that is spared the reading warns of it too.
  using Warnings = std::function<std::vector<std::string>()>;

  /// What would be built of the rows.
  struct Order {
    /// See `recipe_of`.
    std::expected<std::string, std::string> recipe;
    const std::vector<std::shared_ptr<const runtime::SideCode>>& sides;
    const runtime::Options& options;
    /// Polls this source.
    std::function<runtime::LoadedTables()> build;
  };

  CacheableRows(std::string relation, Provenance provenance, Open open,
                Warnings warnings = nullptr);

  /// The sides from the cache; or else it builds them, and leaves them there if it may.
  runtime::LoadedTables load(const Order& order);

  std::optional<runtime::Event> poll() override;
  int wake_descriptor() const override { return rows_ ? rows_->wake_descriptor() : -1; }
  std::optional<double> progress() const override {
    return rows_ ? rows_->progress() : std::nullopt;
  }

 private:
  runtime::LoadedTables mapped(const TableStore::Mapping& mapping, const Order& order) const;
  bool save(const runtime::LoadedTables& built, TableStore::Draft& draft,
            const runtime::Options& options) const;
  runtime::LoadedTables keep(runtime::LoadedTables built, CacheEntry& entry, const Order& order);
  runtime::LoadedTables uncached(runtime::LoadedTables built, const std::string& reason) const;

  std::string relation_;
  Provenance provenance_;
  Open open_;
  Warnings warnings_;
  bool is_loading_ = false;
  std::unique_ptr<runtime::Source> rows_;
};

}  // namespace tenon::driver
