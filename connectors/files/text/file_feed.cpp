#include <algorithm>
#include <chrono>
#include <deque>
#include <list>
#include <map>

#include "connectors/files/text/feed.h"
#include "connectors/filesystems/file_stream.h"
#include "connectors/filesystems/registry/filesystems.h"

namespace tenon::io {
namespace {

using Clock = std::chrono::steady_clock;
using Identity = std::pair<uint64_t, uint64_t>;

/// How often a followed glob is matched again while its files keep giving rows.
constexpr auto kBusyRescan = std::chrono::milliseconds(200);

/// A file of the history that has not been opened yet.
struct Waiting {
  std::string path;
  FileStatus status;
  std::optional<Mark> mark;
};

struct OpenFile {
  OpenFile(std::unique_ptr<FileStream> bytes, const std::string& name, const ReadPlan& plan)
      : path(name),
        stream(bytes.get()),
        status(bytes->status()),
        reader(std::move(bytes), name, plan, true) {}

  std::string path;
  /// Owned by the reader.
  FileStream* stream;
  FileStatus status;
  JobReader reader;
  /// Its name has passed to another file, or to none: it is read to its end, and closed.
  bool retiring = false;
};

class FileFeed final : public Feed {
 public:
  FileFeed(const std::vector<ListedFile>& files, ReadPlan plan, const ReadRequest& request)
      : plan_(std::move(plan)),
        filesystem_(filesystem_of(plan_.target.options.path)),
        follow_(request.follow) {
    for (const ListedFile& file : files) {
      const std::optional<FileStatus> found = filesystem_.status(file.path);
      const FileStatus status = found ? *found : filesystem_.open(file.path)->status();
      if (!follow_) {
        file.check_whole(status);
      }
      waiting_.push_back({file.path, status});
      total_bytes_ += status.size;
    }
    if (request.position) {
      take_marks(*request.position);
    } else if (request.skip_history) {
      skips_history_ = true;
      while (next_history_chunk()) {
      }
    }
  }

  bool has_history() const override { return !skips_history_; }
  bool ended() const override { return !follow_; }

  std::optional<Job> next_of_history() override {
    std::shared_ptr<Chunk> chunk = next_history_chunk();
    return chunk ? std::optional(current_->reader.job_for(std::move(chunk))) : std::nullopt;
  }

  std::optional<Job> next_live() override {
    if (!follow_) {
      return std::nullopt;
    }
    if (Clock::now() - last_rescan_ < kBusyRescan) {
      if (std::optional<Job> job = next_of_any_file()) {
        return job;
      }
    }
    rescan();
    return next_of_any_file();
  }

  std::optional<Marks> marks() const override { return marks_; }

 private:
  void take_marks(std::string_view position) {
    marks_ = Marks::decode(position);
    for (Mark& mark : marks_.list()) {
      const auto file = std::ranges::lower_bound(waiting_, mark.path, {}, &Waiting::path);
      if (file == waiting_.end() || file->path != mark.path) {
        throw_input_changed(mark.path, "removed, or left out of the input,");
      }
      if (file->status.size < mark.file_size) {
        throw_input_changed(mark.path, "shortened or replaced");
      }
      file->mark = std::move(mark);
    }
    // Opening the first file now reports a changed input before any row is written.
    if (!waiting_.empty()) {
      open_next_waiting();
    }
  }

  OpenFile& open(const std::string& path, uint64_t limit) {
    auto bytes = std::make_unique<FileStream>(filesystem_.open(path), limit, follow_);
    return files_.emplace_back(std::move(bytes), path, plan_);
  }

  void open_next_waiting() {
    const Waiting file = std::move(waiting_.front());
    waiting_.pop_front();
    current_ = &open(file.path, file.status.size);
    current_->status.size = file.status.size;
    if (file.path == plan_.known_path) {
      current_->reader.chunks().assume(plan_.known_layout);
    }
    if (file.mark) {
      current_->reader.chunks().resume(*file.mark);
    }
  }

  std::shared_ptr<Chunk> next_history_chunk() {
    while (current_ != nullptr || !waiting_.empty()) {
      if (current_ == nullptr) {
        open_next_waiting();
      }
      if (std::shared_ptr<Chunk> chunk = next_chunk_of(*current_)) {
        chunk->progress = static_cast<double>(done_bytes_ + current_->stream->offset()) /
                          static_cast<double>(std::max<uint64_t>(total_bytes_, 1));
        return chunk;
      }
      done_bytes_ += current_->status.size;
      current_->stream->lift_limit();
      current_ = nullptr;
      if (!follow_) {
        files_.clear();
      }
    }
    return nullptr;
  }

  std::shared_ptr<Chunk> next_chunk_of(OpenFile& file) {
    ChunkReader& chunks = file.reader.chunks();
    std::shared_ptr<Chunk> chunk = chunks.next();
    if (!chunk && file.stream->was_truncated()) {
      chunk = chunks.abandon();
    }
    if (!chunk) {
      return nullptr;
    }
    Mark after = chunks.mark();
    after.file_size = chunk->start.file_size = std::max(file.status.size, file.stream->offset());
    chunk->other_files = marks_;
    marks_.put(std::move(after));
    return chunk;
  }

  /// The files take turns, but one that is retiring is finished before its successor is begun.
  std::optional<Job> next_of_any_file() {
    for (size_t turns = files_.size(); turns > 0; --turns) {
      OpenFile& file = files_.front();
      std::optional<Job> job;
      if (std::shared_ptr<Chunk> chunk = next_chunk_of(file)) {
        job = file.reader.job_for(std::move(chunk));
      } else if (file.retiring || file.stream->was_truncated()) {
        turns += replace_first_file() ? 1 : 0;
        continue;
      }
      if (!file.retiring) {
        files_.splice(files_.end(), files_, files_.begin());
      }
      if (job) {
        return job;
      }
    }
    return std::nullopt;
  }

  /// Closes the first file, and opens whatever has its name now, if nothing else reads that.
  bool replace_first_file() {
    OpenFile& old = files_.front();
    const auto status = filesystem_.status(old.path);
    const bool has_successor = status && std::ranges::none_of(files_, [&](const OpenFile& file) {
                                 return &file != &old && file.status.identity == status->identity;
                               });
    if (has_successor) {
      open(old.path, FileStream::kNoLimit).reader.chunks().succeed(old.reader.chunks());
    }
    if (has_successor || !status) {
      marks_.put({.path = old.path});
    }
    files_.pop_front();
    return has_successor;
  }

  /// Finds files that are new, renamed or replaced.
  void rescan() {
    last_rescan_ = Clock::now();
    std::map<std::string, FileStatus> present;
    std::map<Identity, std::string> unread;
    for (const auto& [path, status] : filesystem_.list(plan_.target.options.path)) {
      present.emplace(path, status);
      unread.emplace(status.identity, path);
    }
    std::vector<std::pair<OpenFile*, std::string>> renamed;
    for (OpenFile& file : files_) {
      const auto same = unread.extract(file.status.identity);
      const auto heir = present.find(file.path);
      if (same && (heir == present.end() || heir->second.identity != file.status.identity)) {
        renamed.emplace_back(&file, same.mapped());
      } else if (!same && heir != present.end()) {
        // A writer goes on with the old file until it has opened the new one.
        unread.erase(heir->second.identity);
        file.retiring |= heir->second.size > 0;
      } else if (!same) {
        file.retiring |= file.stream->status().deleted && file.path != plan_.target.options.path;
      }
      if (file.retiring) {
        file.stream->stop_growing();
      }
    }
    files_.sort([](const OpenFile& a, const OpenFile& b) { return a.retiring && !b.retiring; });
    open_new_files(present, unread);
    rename(renamed);
  }

  void open_new_files(const std::map<std::string, FileStatus>& present,
                      const std::map<Identity, std::string>& unread) {
    for (const auto& [path, status] : present) {
      if (unread.contains(status.identity)) {
        const auto earlier = std::ranges::find(files_, path, &OpenFile::path);
        const bool has_earlier = earlier != files_.end();
        ChunkReader& chunks = open(path, FileStream::kNoLimit).reader.chunks();
        if (has_earlier) {
          chunks.succeed(earlier->reader.chunks());
        }
      }
    }
  }

  /// All old names are dropped first, because rotation hands each on to the next file.
  void rename(const std::vector<std::pair<OpenFile*, std::string>>& renamed) {
    for (const auto& [file, path] : renamed) {
      marks_.put({.path = file->path});
    }
    for (const auto& [file, path] : renamed) {
      file->path = path;
      file->reader.chunks().rename(path);
      marks_.put(file->reader.chunks().mark());
    }
  }

  ReadPlan plan_;
  const FileSystem& filesystem_;
  bool follow_;
  bool skips_history_ = false;
  std::deque<Waiting> waiting_;
  /// The file whose history is being read, and, if they are followed, all before it.
  std::list<OpenFile> files_;
  OpenFile* current_ = nullptr;
  Marks marks_;
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
  Clock::time_point last_rescan_;
};

}  // namespace

std::unique_ptr<Feed> make_file_feed(const std::vector<ListedFile>& files, ReadPlan plan,
                                     const ReadRequest& request) {
  return std::make_unique<FileFeed>(files, std::move(plan), request);
}

}  // namespace tenon::io
