#include "connectors/rocksdb/tuning.h"

#include <algorithm>
#include <cstdarg>

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>

namespace tenon::io {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

/// Every failure comes back as a status, and a log would only grow.
class NoLog final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

/// Left to itself, RocksDB makes its writers wait until a full disk has room again.
class NoRecovery final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recovers) override {
    *recovers = false;
  }
  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/,
                         rocksdb::Status* error) override {
    *error = rocksdb::Status(*error, rocksdb::Status::kFatalError);
  }
};

rocksdb::BlockBasedTableOptions table_options(size_t cache_bytes) {
  constexpr double kFilterBitsForAKey = 10;
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(cache_bytes, 2);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(kFilterBitsForAKey));
  // Indexes and filters grow with the state, so they are read in parts, through the cache.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  // Named, so that a newer library still writes what this release reads.
  table.format_version = 6;
  return table;
}

}  // namespace

rocksdb::Options rocksdb_options(size_t memory_bytes) {
  rocksdb::Options options;
  options.listeners.push_back(std::make_shared<NoRecovery>());
  options.info_log = std::make_shared<NoLog>();
  options.write_buffer_size = std::clamp(memory_bytes / 16, 4 * kMebibyte, 64 * kMebibyte);
  options.table_factory.reset(
      rocksdb::NewBlockBasedTableFactory(table_options(std::max(memory_bytes / 4 * 3, kMebibyte))));
  options.compression = rocksdb::kLZ4Compression;
  // It merges files of like size, so a few changes never cause most of the state to be rewritten.
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.level0_file_num_compaction_trigger = 8;
  options.target_file_size_base = 128 * kMebibyte;
  options.max_open_files = 256;
  // Each snapshot copies it.
  options.max_manifest_file_size = kMebibyte / 4;
  // After a crash a job goes back to its checkpoint, so nothing else need last.
  options.avoid_flush_during_shutdown = true;
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  // Else the pages of a large file would all be written at its end, and hold up other writers.
  options.bytes_per_sync = kMebibyte;
  options.allow_fallocate = false;
  return options;
}

}  // namespace tenon::io
