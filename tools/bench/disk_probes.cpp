// Probes a stream of rows of 100 bytes in memory and on disk, and looks the same keys up in the
// same files with RocksDB alone. usage: disk_probes FOLDER [KEYS]

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <random>

#include <fmt/format.h>
#include <rocksdb/db.h>

#include "common/invariant.h"
#include "connectors/rocksdb/stores.h"
#include "connectors/rocksdb/tuning.h"
#include "driver/query.h"
#include "runtime/state/entries.h"

namespace {

using namespace tenon;
using runtime::EventKind;
using Keys = std::vector<int64_t>;

constexpr size_t kValueBytes = 92;
constexpr size_t kBatchRows = 16'384;
constexpr size_t kHotKeys = 100'000;
constexpr size_t kHotProbes = 5'000'000;
constexpr size_t kUniformProbes = 200'000;
constexpr size_t kRounds = 5;
/// As the command line gives it under the limit below.
constexpr size_t kStoreBytes = 128'000'000;
constexpr const char* kOnDisk = "SET state = 'disk'; SET memory_limit = '512MB';";
constexpr const char* kQuery = R"(
    CREATE STREAM e (k BIGINT); CREATE STREAM d (k BIGINT, v VARCHAR, PRIMARY KEY (k));
    SELECT v FROM e JOIN d USING (k))";

double seconds_for(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Column column_of(std::span<const int64_t> keys) {
  ColumnBuilder column(Storage::Int64);
  std::ranges::copy(keys, reinterpret_cast<int64_t*>(column.extend(keys.size())));
  return column.finish();
}

/// Letters that do not compress.
Column random_values(size_t count, std::mt19937_64& random) {
  ColumnBuilder column(Storage::Bytes);
  for (size_t row = 0; row < count; ++row) {
    std::array<uint64_t, 12> words;
    std::ranges::generate(words,
                          [&] { return (random() & 0x3F3F3F3F3F3F3F3F) | 0x4040404040404040; });
    column.append_bytes({reinterpret_cast<const char*>(words.data()), kValueBytes});
  }
  return column.finish();
}

class Job {
 public:
  Job(const std::string& settings, const io::Stores& stores, size_t keys)
      : session_(driver::Query(settings + kQuery), nullptr,
                 {.stream_store = stores.streams, .table_store = stores.tables}) {
    std::mt19937_64 random(1);
    send(1, {.kind = EventKind::HistoryStart});
    for (size_t first = 0; first < keys; first += kBatchRows) {
      Keys some(std::min(kBatchRows, keys - first));
      std::ranges::iota(some, first);
      Batch rows{some.size(), {column_of(some), random_values(some.size(), random)}};
      send(1, {.kind = EventKind::Rows, .batch = std::move(rows)});
    }
    send(1, {.kind = EventKind::HistoryEnd});
  }

  const runtime::Engine& engine() const { return session_.engine(); }

  void probe(std::span<const int64_t> keys) const {
    for (size_t first = 0; first < keys.size(); first += kBatchRows) {
      const auto some = keys.subspan(first, std::min(kBatchRows, keys.size() - first));
      invariant(send(0, {.kind = EventKind::Rows, .batch = {some.size(), {column_of(some)}}}) ==
                    some.size(),
                "every key is found");
    }
  }

 private:
  size_t send(size_t port, runtime::Event event) const {
    runtime::Run run = engine().offer(port, std::move(event));
    size_t rows = 0;
    while (const std::optional<Batch> batch = run.next()) {
      rows += batch->rows;
    }
    return rows;
  }

  driver::Session session_;
};

/// One MultiGet for each 1,024 keys, which does nothing with the values.
void multi_get(rocksdb::DB& db, std::span<const int64_t> keys) {
  for (size_t first = 0; first < keys.size(); first += runtime::kFrame) {
    std::vector<std::string> texts(std::min<size_t>(runtime::kFrame, keys.size() - first));
    for (size_t index = 0; index < texts.size(); ++index) {
      texts[index] = runtime::shelf_key(1, runtime::Shelf::Rows) + '\1';
      runtime::append_number(keys[first + index], texts[index]);
    }
    const std::vector<rocksdb::Slice> slices(texts.begin(), texts.end());
    std::vector<rocksdb::PinnableSlice> values(texts.size());
    std::vector<rocksdb::Status> statuses(texts.size());
    db.MultiGet({}, db.DefaultColumnFamily(), texts.size(), slices.data(), values.data(),
                statuses.data());
    invariant(std::ranges::all_of(statuses, &rocksdb::Status::ok), "every key is found");
  }
}

std::unique_ptr<rocksdb::DB> open_snapshot(const std::filesystem::path& folder) {
  std::unique_ptr<rocksdb::DB> db;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with("snapshot-")) {
      invariant(rocksdb::DB::Open(io::rocksdb_options(kStoreBytes), entry.path(), &db).ok(),
                "the snapshot opens");
    }
  }
  return db;
}

/// Takes turns, with new keys in each round. The first round only warms the caches.
void compare(std::string_view label, const auto& draw, const auto& on_disk,
             std::string_view other_name, const auto& other) {
  std::array best{1e9, 1e9};
  for (size_t round = 0; round <= kRounds; ++round) {
    const Keys keys = draw();
    const std::array seconds{seconds_for([&] { on_disk(keys); }),
                             seconds_for([&] { other(keys); })};
    for (size_t each = 0; each < best.size() && round > 0; ++each) {
      best[each] = std::min(best[each], seconds[each] * 1e9 / static_cast<double>(keys.size()));
    }
  }
  std::cout << fmt::format("{:<14}disk {:7.1f} ns, {} {:.1f} ns: {:.2f} of its speed\n", label,
                           best[0], other_name, best[1], best[1] / best[0]);
}

void measure(const std::string& folder, size_t keys) {
  const Job in_memory("", {}, keys);
  const Job on_disk(kOnDisk,
                    io::open_stores({.folder = folder,
                                     .is_lasting = true,
                                     .takes_snapshots = true,
                                     .memory_bytes = kStoreBytes}),
                    keys);
  on_disk.engine().save([](std::string_view /*bytes*/) {}, {});
  const std::unique_ptr<rocksdb::DB> db = open_snapshot(folder);

  std::mt19937_64 random(2);
  const auto draw = [&](size_t count, const auto& key) {
    Keys drawn(count);
    std::ranges::generate(drawn, key);
    return drawn;
  };
  const auto any_key = [&] { return static_cast<int64_t>(random() % keys); };
  const Keys hot = draw(kHotKeys, any_key);
  const auto probe_disk = [&](const Keys& some) { on_disk.probe(some); };
  compare(
      "hot keys", [&] { return draw(kHotProbes, [&] { return hot[random() % hot.size()]; }); },
      probe_disk, "memory", [&](const Keys& some) { in_memory.probe(some); });
  compare(
      "uniform keys", [&] { return draw(kUniformProbes, any_key); }, probe_disk, "MultiGet",
      [&](const Keys& some) { multi_get(*db, some); });
}

}  // namespace

int main(int count, char** arguments) try {
  invariant(count > 1, "a folder is given");
  measure(arguments[1], count > 2 ? std::stoul(arguments[2]) : 10'000'000);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
