#include "connectors/files/folder/folder_output.h"

#include <algorithm>
#include <deque>
#include <exception>
#include <optional>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>
#include <sys/resource.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/folder/part_files.h"
#include "connectors/files/folder/waiting_rows.h"
#include "runtime/summary/columns.h"
#include "runtime/summary/records.h"

namespace tenon::io {
namespace {

constexpr size_t kMostOpenFiles = 32;
/// An open file may hold a row group of Parquet, or a part of an upload.
constexpr uint64_t kRoomForAFile = uint64_t{32} << 20;
/// A slice is in memory as it came, as records, and cut up by partition.
constexpr size_t kSliceCopies = 3;
/// Of a node of the hash table, and of what malloc adds to each block.
constexpr size_t kPartitionOverhead = 128;

/// Inputs need descriptors too.
size_t most_open_files() {
  constexpr rlim_t kShare = 8;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / kShare, 1, kMostOpenFiles);
}

/// Adds bytes that tell the row's value from every other.
void append_key(const Column& column, size_t row, std::string& key) {
  key += column.is_null(row) ? '0' : '1';
  if (column.is_null(row)) {
    return;
  }
  if (column.storage == Storage::Bytes) {
    const std::string_view text = column.bytes_at(row);
    const auto size = static_cast<uint32_t>(text.size());
    key.append(reinterpret_cast<const char*>(&size), sizeof size).append(text);
  } else {
    const size_t width = size_of(column.storage);
    key.append(column.values + (row * width), width);
  }
}

/// Only a few partitions have an open file. The rows of the others wait, so that rows in any order
/// make few files. Partitions are forgotten whenever all files end.
class PartitionedSink final : public FolderSink {
 public:
  PartitionedSink(const FolderRequest& request, const FileSystem& filesystem)
      : layout_(request.output, request.options),
        options_(request.options),
        visibility_(request.visibility),
        files_(request, layout_, filesystem),
        host_(files_.request().host),
        slice_{writing_account(host_), host_.thresholds.batch_bytes, kSliceCopies},
        waiting_(files_.request().columns, host_, host_.thresholds.scan_rows, slice_) {}

  void write(const Batch& batch) override {
    remember_failure([&] {
      for (size_t begin = 0; begin < batch.rows;) {
        const size_t count =
            runtime::rows_within(batch, begin, host_.thresholds.scan_rows, slice_.bytes());
        write_slice(batch.slice(begin, count));
        begin += count;
      }
    });
  }

  void flush() override {}

  uint64_t sync() override {
    // Rows are missing, so nothing may call them safe.
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    remember_failure([this] {
      end_all_files();
      files_.delivery().sync();
    });
    return 0;
  }

  bool can_resume() const override { return false; }

  void finish() override {
    // Rows that no checkpoint covers come again.
    if (visibility_ != Visibility::AtCheckpoint) {
      remember_failure([this] { end_all_files(); });
    }
    files_.delivery().finish();
  }

  int64_t roll_by_age(int64_t now) override {
    if (visibility_ == Visibility::AtOnce && !partitions_.empty() && !due_) {
      due_ = now + options_.age();
    }
    if (due_ && now >= *due_) {
      sync();
    }
    return due_.value_or(INT64_MAX);
  }

  std::vector<std::string> secure_pending() override {
    sync();
    return files_.delivery().pending();
  }

  void release_pending(size_t count) override { files_.delivery().release_pending(count); }

 private:
  struct Part {
    /// Of its queue.
    size_t number = 0;
    std::string folders;
    std::unique_ptr<PartFile> file;
    /// Its rows in the slice at hand.
    std::vector<uint32_t> rows;
    /// The slices that held its last row, and the first of those that wait.
    uint64_t last_slice = 0;
    uint64_t waits_since = 0;
  };

  template <typename Step>
  void remember_failure(const Step& step) {
    const AccountScope scope(slice_.account);
    try {
      step();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  void write_slice(Batch slice) {
    ++slices_;
    for (Column& column : slice.columns) {
      column = with_offsets(column, slice.rows);
    }
    const Batch stored = runtime::with_columns(slice, layout_.stored());
    if (layout_.keys().empty()) {
      put(part_of(slice, 0), stored);
      return;
    }
    std::vector<Part*> touched;
    try {
      share_out(slice, touched);
    } catch (const Error&) {
      // A live job keeps the rows before the one whose folder can have no name.
      pass_on(stored, touched);
      throw;
    }
    pass_on(stored, touched);
    waiting_.settle();
    if (waiting_.is_crowded()) {
      sync();
    }
  }

  void share_out(const Batch& slice, std::vector<Part*>& touched) {
    for (uint32_t row = 0; row < slice.rows; ++row) {
      Part& part = part_of(slice, row);
      if (part.rows.empty()) {
        part.last_slice = slices_;
        touched.push_back(&part);
      }
      part.rows.push_back(row);
    }
  }

  Part& part_of(const Batch& slice, size_t row) {
    key_.clear();
    for (const size_t column : layout_.keys()) {
      append_key(slice.columns[column], row, key_);
    }
    if (const auto found = by_key_.find(key_); found != by_key_.end()) {
      return *found->second;
    }
    Part& part = partitions_.emplace_back(partitions_.size(), layout_.partition_of(slice, row));
    by_key_.emplace(key_, &part);
    waiting_.add_queue(sizeof(Part) + part.folders.size() + key_.size() + kPartitionOverhead);
    return part;
  }

  void pass_on(const Batch& stored, const std::vector<Part*>& touched) {
    std::optional<Column> records;
    for (Part* part : touched) {
      const std::vector<uint32_t> rows = std::exchange(part->rows, {});
      if (part->file != nullptr || can_open_another()) {
        put_waiting(*part);
        put(*part, rows.size() == stored.rows ? stored : runtime::copy_of_rows(stored, rows));
        continue;
      }
      if (!records) {
        records = runtime::encode_records(stored);
      }
      if (waiting_.bytes_in(part->number) == 0) {
        part->waits_since = slices_;
      }
      waiting_.add(part->number, *records, rows);
      make_way_for(*part);
    }
  }

  bool can_open_another() const {
    return open_.size() < most_open_ && slice_.account.room() >= open_.size() * kRoomForAFile;
  }

  /// A partition takes the place of the idlest one if it could fill a file, or if it has a batch
  /// and the other had no row meanwhile, as when rows come in the order of their partitions.
  void make_way_for(Part& part) {
    const uint64_t bytes = waiting_.bytes_in(part.number);
    if (bytes < slice_.threshold) {
      return;
    }
    Part& idlest = **std::ranges::min_element(open_, {}, &Part::last_slice);
    if (bytes >= options_.size() || idlest.last_slice < part.waits_since) {
      end_file(idlest);
      put_waiting(part);
    }
  }

  void put_waiting(Part& part) {
    if (waiting_.bytes_in(part.number) > 0) {
      waiting_.drain(part.number, [&](const Batch& rows) { put(part, rows); });
    }
  }

  void put(Part& part, const Batch& rows) {
    if (part.file == nullptr) {
      part.file = files_.open(part.folders);
      open_.push_back(&part);
    }
    try {
      part.file->sink->write(rows);
    } catch (...) {
      // It may end in the middle of a row.
      take_file(part);
      throw;
    }
    if (part.file->bytes->length() >= options_.size()) {
      end_file(part);
    }
  }

  std::unique_ptr<PartFile> take_file(Part& part) {
    std::erase(open_, &part);
    return std::move(part.file);
  }

  void end_file(Part& part) {
    if (part.file != nullptr) {
      files_.close(take_file(part));
    }
  }

  /// After a failure, another call goes on with the other partitions.
  void end_all_files() {
    while (!open_.empty()) {
      end_file(*open_.front());
    }
    for (Part& part : partitions_) {
      if (visibility_ == Visibility::AtEnd && host_.wants_stop()) {
        throw runtime::Cancelled{};
      }
      put_waiting(part);
      end_file(part);
    }
    by_key_.clear();
    partitions_.clear();
    waiting_.clear();
    due_.reset();
  }

  FolderLayout layout_;
  FolderOptions options_;
  Visibility visibility_;
  PartFiles files_;
  const Host& host_;
  Portion slice_;
  WaitingRows waiting_;
  size_t most_open_ = most_open_files();

  std::deque<Part> partitions_;
  std::unordered_map<std::string, Part*> by_key_;
  std::vector<Part*> open_;
  /// Of the row at hand.
  std::string key_;
  uint64_t slices_ = 0;
  std::optional<int64_t> due_;
  std::exception_ptr failure_;
};

}  // namespace

void check_folder_output(const FolderRequest& request, const FileSystem& filesystem) {
  const OutputFolder folder(filesystem, FolderLayout(request.output, request.options).path());
  const std::string shown = printable(folder.path());
  if (!request.owner.name.empty() && !filesystem.can_rename()) {
    throw Error(ErrorKind::Usage,
                fmt::format("--checkpoint cannot be used with the folder '{}', since its files "
                            "cannot be renamed",
                            shown),
                {}, "write to a local folder, and copy the files that appear in it");
  }
  if (const std::optional<FileStatus> status = filesystem.status(folder.path());
      status && !status->directory) {
    throw Error(ErrorKind::Usage,
                fmt::format("--output '{}' is there already, and is no folder", shown));
  }
  if (request.owner.has_checkpoint) {
    const std::string mark = folder.pending_of(request.owner.name).path();
    if (!filesystem.status(mark)) {
      throw Error(ErrorKind::Checkpoint,
                  fmt::format("cannot resume: '{}' is not the folder that the job wrote, since "
                              "'{}' is missing",
                              shown, printable(mark)),
                  {}, "give the same --output, or remove the checkpoint to start again");
    }
  } else if (!request.options.append) {
    folder.check_is_empty();
  }
}

std::unique_ptr<FolderSink> open_folder_output(const FolderRequest& request,
                                               const FileSystem& filesystem) {
  check_folder_output(request, filesystem);
  return std::make_unique<PartitionedSink>(request, filesystem);
}

}  // namespace tenon::io
