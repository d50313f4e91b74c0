#include "connectors/rocksdb/stores.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <numeric>
#include <vector>

#include <fmt/format.h>
#include <rocksdb/convenience.h>
#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/utilities/checkpoint.h>

#include "common/error.h"
#include "connectors/rocksdb/sorted_changes.h"
#include "connectors/rocksdb/state_folder.h"
#include "connectors/rocksdb/tuning.h"

namespace tenon::io {
namespace {

using runtime::Changes;

/// The one entry of space 0. It is written last before a snapshot, and so shows that one is whole.
constexpr std::string_view kSealKey("\0\0\0\0seal", 8);

struct Seal {
  uint64_t snapshot = 0;
  uint64_t next_space = 0;
};

class RocksStore final : public runtime::Store {
 public:
  RocksStore(std::shared_ptr<StateFolder> folder, std::string name, const StoresRequest& request,
             std::function<const rocksdb::Options&()> options)
      : folder_(std::move(folder)),
        name_(std::move(name)),
        options_(std::move(options)),
        takes_snapshots_(request.takes_snapshots),
        sorted_file_bytes_(request.thresholds.sorted_file_bytes) {
    without_log_.disableWAL = true;
  }

  RocksStore(const RocksStore&) = delete;
  RocksStore& operator=(const RocksStore&) = delete;
  ~RocksStore() override {
    db_.reset();
    std::error_code ignored;
    std::filesystem::remove_all(place_, ignored);
  }

  void get(std::span<const std::string_view> keys,
           const std::function<void(size_t, std::string_view)>& found) override {
    rocksdb::ReadOptions options;
    // It gives up on the keys that come after so much, which are then asked for again.
    options.value_size_soft_limit = size_t{8} << 20;
    std::vector<size_t> places(keys.size());
    std::ranges::iota(places, 0);
    while (!places.empty()) {
      std::vector<rocksdb::Slice> slices(places.size());
      std::ranges::transform(places, slices.begin(), [&](size_t place) { return keys[place]; });
      std::vector<rocksdb::PinnableSlice> values(places.size());
      std::vector<rocksdb::Status> statuses(places.size());
      db().MultiGet(options, db().DefaultColumnFamily(), slices.size(), slices.data(),
                    values.data(), statuses.data(), true);
      std::vector<size_t> left;
      for (size_t index = 0; index < places.size(); ++index) {
        if (statuses[index].IsAborted()) {
          left.push_back(places[index]);
        } else if (!statuses[index].IsNotFound()) {
          check(statuses[index], "read");
          found(places[index], values[index].ToStringView());
        }
      }
      options.value_size_soft_limit *= left.size() == places.size() ? 2 : 1;
      places = std::move(left);
    }
  }

  void scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) override {
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> entry(db().NewIterator(options));
    entry->Seek(first);
    while (entry->Valid() && visit(entry->key().ToStringView(), entry->value().ToStringView())) {
      entry->Next();
    }
    check(entry->status(), "read");
  }

  void write(const Changes& changes) override {
    if (changes.bytes() >= sorted_file_bytes_) {
      write_sorted_file(changes);
      return;
    }
    rocksdb::WriteBatch batch(changes.bytes());
    visit_sorted(changes, [&](const Changes::Change& change) { add(change, batch); });
    check(db().Write(without_log_, &batch), "write");
  }

  void erase(std::string_view first, std::string_view end) override {
    check(db().DeleteRange(without_log_, db().DefaultColumnFamily(), first, end), "write");
    // Files that hold nothing else go at once.
    const rocksdb::RangeOpt range{rocksdb::Slice(first), rocksdb::Slice(end)};
    check(rocksdb::DeleteFilesInRanges(&db(), db().DefaultColumnFamily(), &range, 1, false),
          "write");
  }

  uint32_t new_space() override { return next_space_++; }
  bool takes_snapshots() const override { return takes_snapshots_; }

  void snapshot(uint64_t name) override {
    const Seal seal{name, next_space_};
    check(db().Put(without_log_, kSealKey, {reinterpret_cast<const char*>(&seal), sizeof seal}),
          "write");
    rocksdb::Checkpoint* made = nullptr;
    check(rocksdb::Checkpoint::Create(&db(), &made), "write");
    check(
        std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(folder_->snapshot_path(name)),
        "write");
    // The checkpoint that names it must not outlast that name.
    std::unique_ptr<rocksdb::Directory> parent;
    check(db().GetEnv()->NewDirectory(place_.parent_path(), &parent), "write");
    check(parent->Fsync(), "write");
    taken_ = name;
  }

  void restore(uint64_t name) override {
    is_open_ = false;
    db_.reset();
    place_ = folder_->clear_place(name_);
    folder_->copy_snapshot(name, place_);
    std::string value;
    rocksdb::Status status = rocksdb::DB::Open(options_(), place_, &db_);
    status = status.ok() ? db_->Get({}, kSealKey, &value) : status;
    if (status.IsIOError() && !status.IsPathNotFound()) {
      check(status, "open");
    }
    Seal seal;
    std::memcpy(&seal, value.data(), std::min(value.size(), sizeof seal));
    if (seal.snapshot != name) {
      throw damaged(folder_->snapshot_path(name),
                    status.ok() || status.IsNotFound() ? "it is not whole" : status.ToString());
    }
    next_space_ = seal.next_space;
    taken_ = name;
    is_open_ = true;
  }

  void forget_earlier_snapshots() { folder_->keep_only(std::exchange(taken_, std::nullopt)); }

  /// Of a run that was killed.
  void remove_leftovers() {
    const std::scoped_lock guard(opening_);
    if (!is_open_) {
      folder_->remove_place(name_);
    }
  }

 private:
  static Error damaged(const std::filesystem::path& folder, std::string_view how) {
    return {ErrorKind::Checkpoint,
            fmt::format("the state in '{}' is damaged: {}", folder.string(), how),
            {},
            "put back a copy of the checkpoint folder, or remove it to start again"};
  }

  void check(const rocksdb::Status& status, std::string_view action) const {
    if (status.IsCorruption() && takes_snapshots_) {
      throw damaged(place_.parent_path(), status.ToString());
    }
    if (!status.ok()) {
      throw Error(ErrorKind::Io, fmt::format("cannot {} the state in '{}': {}", action,
                                             place_.string(), status.ToString()));
    }
  }

  void add(const Changes::Change& change, auto& target) const {
    check(change.value ? target.Put(change.key, *change.value) : target.Delete(change.key),
          "write");
  }

  rocksdb::DB& db() {
    if (!is_open_) {
      const std::scoped_lock guard(opening_);
      if (!is_open_) {
        place_ = folder_->clear_place(name_);
        rocksdb::Options options = options_();
        options.create_if_missing = true;
        check(rocksdb::DB::Open(options, place_, &db_), "make");
        is_open_ = true;
      }
    }
    return *db_;
  }

  void write_sorted_file(const Changes& changes) {
    rocksdb::DB& target = db();
    const std::string path = place_ / fmt::format("incoming-{}", files_written_++);
    // What is loaded is about to be read, so its pages stay with the kernel.
    rocksdb::SstFileWriter file(rocksdb::EnvOptions(options_()), options_(), nullptr, false);
    check(file.Open(path), "write");
    visit_sorted(changes, [&](const Changes::Change& change) { add(change, file); });
    check(file.Finish(), "write");
    rocksdb::IngestExternalFileOptions options;
    options.move_files = true;
    check(target.IngestExternalFile({path}, options), "write");
  }

  std::shared_ptr<StateFolder> folder_;
  std::string name_;
  std::function<const rocksdb::Options&()> options_;
  bool takes_snapshots_;
  size_t sorted_file_bytes_;
  rocksdb::WriteOptions without_log_;

  std::mutex opening_;
  std::atomic<bool> is_open_ = false;
  std::filesystem::path place_;
  std::unique_ptr<rocksdb::DB> db_;
  std::atomic<uint32_t> next_space_ = 1;
  std::atomic<uint64_t> files_written_ = 0;
  std::optional<uint64_t> taken_;
};

/// Most jobs never open a store, and should not pay for its cache.
class SharedOptions {
 public:
  explicit SharedOptions(size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  const rocksdb::Options& get() {
    std::call_once(made_, [this] { options_ = rocksdb_options(memory_bytes_); });
    return *options_;
  }

 private:
  size_t memory_bytes_;
  std::once_flag made_;
  std::optional<rocksdb::Options> options_;
};

}  // namespace

Stores open_stores(const StoresRequest& request) {
  const auto folder = std::make_shared<StateFolder>(request.folder, request.is_lasting);
  const auto options =
      std::bind_front(&SharedOptions::get, std::make_shared<SharedOptions>(request.memory_bytes));
  StoresRequest for_tables = request;
  for_tables.takes_snapshots = false;
  const auto streams = std::make_shared<RocksStore>(folder, "streams", request, options);
  const auto tables = std::make_shared<RocksStore>(folder, "tables", for_tables, options);
  return {streams, tables, [streams, tables] {
            streams->forget_earlier_snapshots();
            streams->remove_leftovers();
            tables->remove_leftovers();
          }};
}

}  // namespace tenon::io
