#include "connectors/files/columnar/agenda.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/sets/path_columns.h"
#include "connectors/files/sets/rotation.h"

namespace tenon::io {
namespace {

/// A listing may miss a file that is being renamed.
constexpr auto kTimeToReappear = std::chrono::seconds(2);

[[noreturn]] void throw_changed(std::string_view what) {
  throw Error(ErrorKind::Checkpoint,
              fmt::format("{} was replaced or changed since the checkpoint", what), {},
              "put the file back, or remove the checkpoint to start again");
}

}  // namespace

Agenda::Agenda(const ColumnarFiles& files, const ReadRequest& request)
    : files_(files), set_(files.set) {
  if (set_ && request.follow) {
    set_->skip(request.skipped_files);
    lookout_.emplace(set_->filesystem());
  }
  if (FirstScanPosition first; request.position) {
    for (const FileProgress& file : decode_first_version(*request.position, first)
                                        ? migrate(first)
                                        : ScanPosition::decode(*request.position)) {
      if (!request.skipped_files.contains(file.path)) {
        known_.emplace(file.path, Known{file});
      }
    }
  }
  std::vector<ListedFile> listed = files.list;
  std::erase_if(listed, [&](auto& file) { return request.skipped_files.contains(file.path); });
  reconcile(listed, request.position.has_value());
}

std::vector<FileProgress> Agenda::migrate(const FirstScanPosition& saved) const {
  std::vector<FileProgress> begun;
  uint64_t chain = 0;
  for (size_t i = 0; i <= saved.file && i < files_.list.size(); ++i) {
    const RecordBytes bytes = files_.bytes_of(files_.list[i]);
    const bool is_done = i < saved.file;
    begun.push_back(
        {bytes.name(), fingerprint_of(bytes), bytes.size, is_done ? 0 : saved.row, is_done});
    chain = std::rotl(chain, 1) ^ begun.back().fingerprint;
  }
  if (begun.size() != saved.file + 1 || chain != saved.fingerprint) {
    throw_changed(fmt::format("{}{}",
                              printable(begun.empty() ? files_.options.path : begun.back().path),
                              saved.file > 0 ? " or a file before it" : ""));
  }
  return begun;
}

std::optional<Agenda::Item> Agenda::take() {
  if (queue_.empty()) {
    return std::nullopt;
  }
  Item item = std::move(queue_.front());
  queue_.pop_front();
  return item;
}

void Agenda::put_back(const FileStatus& status, const FileProgress& progress) {
  if (!lookout_) {
    return;
  }
  const auto [first, last] = known_.equal_range(progress.path);
  const auto own = std::find_if(first, last, [](auto& entry) { return !entry.second.lost_at; });
  (own != last ? own : known_.emplace(progress.path, Known{}))->second = {progress, status,
                                                                          status.is_fresh()};
}

void Agenda::look(bool is_urgent) {
  if (!lookout_ || !queue_.empty() ||
      !(is_urgent ? lookout_->may_have_news() : lookout_->is_due())) {
    return;
  }
  const Clock::time_point began = Clock::now();
  const Listing listing = set_->list();
  lookout_->note(listing, began, *files_.options.warnings);
  reconcile(listing.files, false);
}

/// An Arrow stream may have grown by whole batches.
bool Agenda::continues(const ListedFile& file, const FileProgress& progress) const {
  if (file.status.size < progress.size || partition_of(file.path) != partition_of(progress.path)) {
    return false;
  }
  try {
    RecordBytes bytes = files_.bytes_of(file);
    bytes.size = progress.size;
    return fingerprint_of(bytes) == progress.fingerprint;
  } catch (const Error&) {
    if (!lookout_) {
      throw;
    }
    return false;
  }
}

void Agenda::adopt(const ListedFile& file, Known known, KnownFiles& kept) {
  if (known.progress.path != file.path && known.progress.modified != file.status.modified) {
    warn_of_copy(*files_.options.warnings, file.path, known.progress.path);
  }
  known.progress.path = file.path;
  known.progress.modified = file.status.modified;
  known.lost_at.reset();
  const bool has_more = !known.progress.is_done || file.status.size > known.progress.size;
  // One that could not be read while it was fresh gets another try once it has settled.
  const bool has_settled = known.was_fresh && !file.status.is_fresh();
  if (has_more && (!file.status.is_as(known.status) || has_settled)) {
    queue_.push_back({file, known.progress});
  }
  if (!has_more) {
    known.status = file.status;
  }
  kept.emplace(file.path, std::move(known));
}

void Agenda::reconcile(const std::vector<ListedFile>& listed, bool is_restart) {
  KnownFiles kept;
  std::vector<const ListedFile*> strangers;
  for (const ListedFile& file : listed) {
    const auto [first, last] = known_.equal_range(file.path);
    const auto own = std::find_if(first, last, [&](const auto& entry) {
      const Known& known = entry.second;
      return file.status.is_as(known.status) || continues(file, known.progress);
    });
    own != last ? adopt(file, std::move(known_.extract(own).mapped()), kept)
                : strangers.push_back(&file);
  }
  const bool has_moved = !known_.empty() || is_restart;
  for (const ListedFile* file : strangers) {
    const auto own = std::ranges::find_if(known_, [&](const auto& entry) {
      const FileProgress& progress = entry.second.progress;
      return file->status.size == progress.size && continues(*file, progress);
    });
    own != known_.end() ? adopt(*file, std::move(known_.extract(own).mapped()), kept)
                        : queue_.push_back({*file});
  }
  give_up(kept, is_restart);
  known_ = std::move(kept);
  if (has_moved) {
    std::vector<FileProgress> all;
    for (const auto& [path, known] : known_) {
      all.push_back(known.progress);
    }
    position_.reset(all);
  }
}

/// `known_` holds the files that were not found.
void Agenda::give_up(KnownFiles& kept, bool is_restart) {
  for (auto& [path, known] : known_) {
    const FileProgress& progress = known.progress;
    known.lost_at = known.lost_at.value_or(Clock::now());
    if (!is_restart && Clock::now() - *known.lost_at < kTimeToReappear) {
      kept.emplace(path, known);
      lookout_->look_again_soon();
      continue;
    }
    const bool is_replaced = set_->filesystem().status(path).has_value();
    if (is_replaced && progress.rows == 0 && !progress.is_done) {
      continue;
    }
    if (!lookout_ && (!progress.is_done || is_replaced)) {
      throw_changed(printable(path));
    }
    if (!progress.is_done) {
      files_.options.warnings->add(fmt::format(
          "rows are lost: {}, of {} bytes, was deleted when {} of its rows had been read",
          printable(path), progress.size, progress.rows));
    }
  }
}

}  // namespace tenon::io
