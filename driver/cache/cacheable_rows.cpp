#include "driver/cache/cacheable_rows.h"

#include <utility>

#include <fmt/format.h>

#include "common/buffer_pool.h"
#include "common/names.h"
#include "driver/cache/encoding.h"
#include "runtime/exec/cancellation.h"
#include "runtime/table/mapped_table.h"

namespace tenon::driver {
namespace {

using runtime::LoadedTables;

/// What the build of a smaller table leaves in the pool is not worth giving back.
constexpr size_t kSmallestGivenBack = size_t{16} << 20;

struct DraftFailed {};

LoadedTables noted(LoadedTables loaded, const std::string& note) {
  for (const auto& table : loaded.tables) {
    table->cache_note = note;
  }
  return loaded;
}

}  // namespace

std::string uncached_warning(std::string_view relation, std::string_view reason) {
  return fmt::format("the table \"{}\" is not cached: {}", printable(relation), reason);
}

CacheableRows::CacheableRows(std::string relation, Provenance provenance, Open open,
                             Warnings warnings)
    : relation_(std::move(relation)),
      provenance_(std::move(provenance)),
      open_(std::move(open)),
      warnings_(std::move(warnings)) {}

std::optional<runtime::Event> CacheableRows::poll() {
  if (rows_ == nullptr) {
    if (!is_loading_) {
      provenance_.store->warn(uncached_warning(relation_, kNotOnlyJoined));
    }
    rows_ = open_();
  }
  return rows_->poll();
}

LoadedTables CacheableRows::load(const Order& order) {
  is_loading_ = true;
  const SourceVersion version = order.recipe.and_then([&](auto&) { return provenance_.look(); });
  if (!version) {
    return uncached(order.build(), version.error());
  }
  CacheEntry entry(provenance_, *order.recipe, *version);
  if (const auto found = entry.find([&] { runtime::check_cancelled(order.options); })) {
    return noted(mapped(*found, order), "from the cache");
  }
  LoadedTables built = order.build();
  rows_.reset();
  // Each run is to report those rows, or to warn that there are none.
  if (built.rejected_rows > 0) {
    return uncached(std::move(built), "some of its rows were rejected");
  }
  if (built.tables.front()->counters.rows_read == 0) {
    return noted(std::move(built), "not cached: no row was read");
  }
  if (const std::optional<std::string> doubt = entry.doubt()) {
    return uncached(std::move(built), *doubt);
  }
  return keep(std::move(built), entry, order);
}

/// The process that has built the sides goes on with the file too, so that the machine holds them
/// once.
LoadedTables CacheableRows::keep(LoadedTables built, CacheEntry& entry, const Order& order) {
  const std::optional<TableStore::Mapping> saved =
      save(built, entry.draft(), order.options) ? entry.map() : std::nullopt;
  if (!saved) {
    return noted(std::move(built), "not cached: it could not be written");
  }
  built = {};
  if (saved->bytes.size() >= kSmallestGivenBack) {
    BufferPool::instance().keep_at_most(0);
  }
  return noted(mapped(*saved, order), "built, and cached");
}

bool CacheableRows::save(const LoadedTables& built, TableStore::Draft& draft,
                         const runtime::Options& options) const try {
  runtime::ImageWriter image([&](std::string_view bytes) {
    runtime::check_cancelled(options);
    if (!draft.write(bytes)) {
      throw DraftFailed{};
    }
  });
  image.list<char>(Encoder().texts(warnings_ ? warnings_() : std::vector<std::string>()).bytes());
  for (const auto& table : built.tables) {
    runtime::MappedTable::save(*table, image);
  }
  image.finish();
  return draft.commit();
} catch (const DraftFailed&) {
  return false;
}

LoadedTables CacheableRows::mapped(const TableStore::Mapping& mapping, const Order& order) const {
  runtime::ImageReader image(mapping.bytes);
  for (const std::string& warning : Decoder(std::string_view(image.list<char>())).texts()) {
    provenance_.store->warn(warning);
  }
  const Account account(order.options.budget, Budget::Use::State, "storing " + relation_);
  LoadedTables loaded;
  loaded.tables.reserve(order.sides.size());
  for (const auto& code : order.sides) {
    loaded.tables.push_back(
        std::make_shared<runtime::MappedTable>(code, account, image, mapping.owner));
  }
  return loaded;
}

LoadedTables CacheableRows::uncached(LoadedTables built, const std::string& reason) const {
  provenance_.store->warn(uncached_warning(relation_, reason));
  return noted(std::move(built), "not cached: " + reason);
}

}  // namespace tenon::driver
