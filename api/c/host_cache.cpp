#include "api/c/host_cache.h"

#include <array>

#include <fmt/format.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "api/c/call.h"
#include "common/error.h"
#include "common/invariant.h"

namespace tenon::host {
namespace {

class HostDraft final : public TableStore::Draft {
 public:
  HostDraft(const tenon_table_cache& calls, void* draft)
      : calls_(calls), draft_(draft, calls.close) {}

  bool write(std::string_view bytes) override {
    return calls_.write(draft_.get(), bytes.data(), bytes.size()) == 0;
  }
  bool commit() override { return calls_.commit(draft_.get()) == 0; }

 private:
  tenon_table_cache calls_;
  std::unique_ptr<void, void (*)(void*)> draft_;
};

class RowsHash {
 public:
  RowsHash() { XXH3_128bits_reset(&state_); }

  void add(const Column& column, size_t rows) {
    invariant(column.pool == nullptr, "a column that is not carried has offsets");
    add_bytes(column.valid, column.valid != nullptr ? rows : 0);
    if (column.storage != Storage::Bytes) {
      add_bytes(column.values, rows * size_of(column.storage));
      return;
    }
    add_bytes(column.offsets, (rows + 1) * sizeof(int32_t));
    add_bytes(column.values + column.offsets[0], column.offsets[rows] - column.offsets[0]);
  }

  std::string text(size_t rows) const {
    const XXH128_hash_t hash = XXH3_128bits_digest(&state_);
    return fmt::format("{} {} {}", rows, hash.high64, hash.low64);
  }

 private:
  void add_bytes(const void* bytes, size_t size) {
    XXH3_128bits_update(&state_, &size, sizeof size);
    XXH3_128bits_update(&state_, bytes, size);
  }

  XXH3_state_t state_{};
};

}  // namespace

HostCache::HostCache(const tenon_table_cache& calls) : calls_(calls) {
  const auto are_given = [](auto... functions) { return ((functions != nullptr) && ...); };
  if (!are_given(calls.map, calls.unmap, calls.draft, calls.write, calls.commit, calls.close,
                 calls.identify, calls.warn)) {
    throw Error(ErrorKind::Usage, "a function of the cache is NULL");
  }
}

std::optional<TableStore::Mapping> HostCache::map(const std::string& name,
                                                  const std::string& version) {
  const void* bytes = nullptr;
  size_t size = 0;
  void* mapping = nullptr;
  if (calls_.map(calls_.context, name.c_str(), version.c_str(), &bytes, &size, &mapping) != 0) {
    return std::nullopt;
  }
  return Mapping{{static_cast<const char*>(bytes), size},
                 std::shared_ptr<void>(mapping, calls_.unmap)};
}

std::unique_ptr<TableStore::Draft> HostCache::draft(const std::string& name,
                                                    const std::string& version, bool exclusive) {
  void* const draft =
      calls_.draft(calls_.context, name.c_str(), version.c_str(), exclusive ? 1 : 0);
  if (draft == nullptr && !exclusive) {
    throw Error(ErrorKind::Io, "the host's cache gives no draft");
  }
  return draft != nullptr ? std::make_unique<HostDraft>(calls_, draft) : nullptr;
}

void HostCache::warn(const std::string& message) {
  calls_.warn(calls_.context, message.c_str());
}

driver::SourceVersion HostCache::identify(const std::string& relation, const std::string& script,
                                          const std::string& path) const {
  std::array<char, 1024> text{};
  const int status = calls_.identify(calls_.context, relation.c_str(), script.c_str(), path.c_str(),
                                     text.data(), text.size() - 1);
  Call::check();
  return status == 0 ? driver::SourceVersion(text.data()) : std::unexpected(text.data());
}

driver::SourceVersion version_of_rows(runtime::Source& rows, const std::vector<bool>& wanted) try {
  RowsHash hash;
  size_t count = 0;
  for (runtime::Event event; event.kind != runtime::EventKind::End;) {
    event = rows.poll().value();
    count += event.batch.rows;
    for (size_t column = 0; column < wanted.size() && event.batch.rows > 0; ++column) {
      if (wanted[column]) {
        hash.add(event.batch.columns[column], event.batch.rows);
      }
    }
  }
  return hash.text(count);
} catch (const Error& error) {
  // The load says it too, if the value is one that it reads.
  return std::unexpected(error.message());
}

}  // namespace tenon::host
