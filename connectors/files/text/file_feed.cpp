#include <algorithm>
#include <deque>

#include "common/url.h"
#include "connectors/files/sets/lookout.h"
#include "connectors/files/sets/rotation.h"
#include "connectors/files/text/census.h"
#include "connectors/files/text/feed.h"
#include "connectors/files/text/likeness.h"
#include "connectors/files/text/losses.h"
#include "connectors/vitals.h"

namespace tenon::io {
namespace {

/// Followed files that stay open. An open one is cheaper to go on with, and can be read to its end
/// after it has been deleted.
constexpr size_t kMostOpen = 64;

class FileFeed final : public Feed {
 public:
  FileFeed(FileSet set, const std::vector<ListedFile>& files, ReadPlan plan,
           const ReadRequest& request)
      : plan_(std::move(plan)),
        trails_(std::move(set), plan_.target.options, request.follow),
        filesystem_(trails_.set.filesystem()),
        vitals_(request.vitals) {
    trails_.set.skip(request.skipped_files);
    if (request.follow) {
      lookout_.emplace(filesystem_);
    }
    if (request.position) {
      take_marks(*request.position);
      list_files(Occasion::Restart);
    } else if (request.follow || request.is_resumable) {
      list_files(Occasion::Start);
    } else {
      take_as_they_are(files);
    }
    for (const Trail* trail : trails_.queue) {
      total_bytes_ += trail->mark.status.size;
    }
    skips_history_ = request.skip_history && !request.position;
    while (skips_history_ && next_chunk(true)) {
    }
    publish_lag();
  }

  bool has_history() const override { return !skips_history_; }
  bool ended() const override { return !trails_.follow; }
  std::optional<Marks> marks() const override { return trails_.marks; }

  std::optional<Job> next_of_history() override { return job_for(next_chunk(true)); }

  std::optional<Job> next_live() override {
    if (!trails_.follow) {
      return std::nullopt;
    }
    if (lookout_->is_due()) {
      list_files(Occasion::Running);
    }
    return job_for(next_chunk(false));
  }

  bool may_lag() const override { return trails_.follow; }

  void look() override {
    if (lookout_->may_have_news()) {
      list_files(Occasion::Running);
    }
    owed_.clear();
    for (const Trail* trail : trails_.queue) {
      owed_.emplace_back(trail->mark.number, trail->mark.status.size);
    }
  }

  bool has_caught_up() const override {
    return std::ranges::all_of(owed_, [&](const auto& debt) {
      const auto trail = trails_.all.find(debt.first);
      return trail == trails_.all.end() || has_passed(trail->second, debt.second);
    });
  }

 private:
  /// What is left in the queue of a file that grows is what came later.
  static bool has_passed(const Trail& trail, uint64_t size) {
    return !trail.is_queued || (trail.open && trail.mark.status.size > size &&
                                trail.mark.unread <= trail.mark.status.size - size);
  }

  void take_marks(std::string_view position) {
    const Marks saved = Marks::decode(position);
    trails_.marks.knows_rotated = saved.knows_rotated;
    for (Mark& mark : saved.list()) {
      note_header(trails_.add(std::move(mark)).mark);
    }
  }

  /// For a run that reads each file once, and never again.
  void take_as_they_are(const std::vector<ListedFile>& files) {
    is_plain_ = true;
    for (const ListedFile& file : files) {
      if (trails_.set.is_skipped(file.path)) {
        continue;
      }
      // To open a remote file takes no request, but to ask for its status does.
      const std::optional<FileStatus> found =
          is_url(file.path) ? std::nullopt : filesystem_.status(file.path);
      const FileStatus status = found ? *found : filesystem_.open(file.path)->status();
      file.check_whole(status);
      trails_.enqueue(trails_.add({.path = file.path, .status = status, .unread = status.size}));
    }
  }

  void list_files(Occasion occasion) {
    const auto began = Lookout::Clock::now();
    Listing listing = trails_.set.list();
    const size_t first_rotated = trails_.set.add_rotated(listing);
    if (lookout_) {
      lookout_->note(listing, began, *trails_.options.warnings);
    }
    if (take_census(trails_, listing, first_rotated, occasion) && lookout_) {
      lookout_->look_again_soon();
    }
  }

  void note_header(const Mark& mark) {
    if (!is_plain_ && !mark.header.empty()) {
      trails_.headers.insert_or_assign(std::string(unrotated_name(mark.path)), mark.header);
    }
  }

  void publish_lag() {
    constexpr std::chrono::milliseconds kGap{100};
    if (!vitals_ || (!trails_.queue.empty() && Vitals::Clock::now() < next_publication_)) {
      return;
    }
    next_publication_ = Vitals::Clock::now() + kGap;
    uint64_t unread = 0;
    for (const Trail* trail : trails_.queue) {
      const Mark& mark = trail->mark;
      const uint64_t rest = mark.status.size - std::min<uint64_t>(mark.offset, mark.status.size);
      unread += trail->open ? unread_bytes(*trail) : std::max(mark.unread, rest);
    }
    vitals_->note_places({{0, 0}});
    vitals_->note_ends({{0, static_cast<int64_t>(unread)}});
  }

  std::optional<Job> job_for(std::shared_ptr<Chunk> chunk) {
    publish_lag();
    return chunk ? std::optional(reader_->job_for(std::move(chunk))) : std::nullopt;
  }

  /// Leaves `reader_` at the chunk's file.
  std::shared_ptr<Chunk> next_chunk(bool is_history) {
    while (!trails_.queue.empty()) {
      Trail& trail = *trails_.queue.front();
      const bool is_open = trail.open || open(trail, is_history);
      if (std::shared_ptr<Chunk> chunk = is_open ? next_chunk_of(trail) : nullptr) {
        chunk->progress = static_cast<double>(done_bytes_ + trail.open->stream->offset()) /
                          static_cast<double>(std::max<uint64_t>(total_bytes_, 1));
        if (!is_history) {
          give_others_a_turn(trail);
        }
        return chunk;
      }
      if (is_open && !is_history && trails_.queue.size() > 1 && trail.holds_up_others()) {
        return nullptr;
      }
      trails_.queue.pop_front();
      trail.is_queued = false;
      done_bytes_ += trail.mark.status.size;
      if (is_open) {
        end_turn(trail);
      } else if (!trail.mark.has_left) {
        look_for(trail, is_history);
      }
    }
    return nullptr;
  }

  /// A retired file is finished before its successor is begun.
  void give_others_a_turn(Trail& trail) {
    if (!trail.is_retired && trail.mark.unread > 0 && open_.size() < kMostOpen) {
      trails_.queue.pop_front();
      trails_.queue.push_back(&trail);
    }
  }

  /// For a file that could not be opened where it was listed. A history must not end without it.
  void look_for(Trail& trail, bool is_history) {
    // So that the census takes it for changed, and queues it again.
    trail.mark.status.modified = 0;
    is_history ? list_files(Occasion::Running) : lookout_->look_again_soon();
  }

  /// Null if a followed file is no longer the one that was listed.
  std::shared_ptr<const ReadableFile> open_listed(const Mark& mark, bool is_history) const {
    if (!trails_.follow) {
      std::shared_ptr<const ReadableFile> file = filesystem_.open(mark.path);
      if ((!is_plain_ || is_url(mark.path)) && file->status().identity != mark.status.identity) {
        throw_rewritten(mark.path);
      }
      return file;
    }
    try {
      std::shared_ptr<const ReadableFile> file = filesystem_.open(mark.path);
      const FileStatus status = file->status();
      const bool is_it =
          status.is_as(mark.status) || (status.identity == mark.status.identity &&
                                        compare(file, mark, trails_.options) == Likeness::Same);
      return is_it ? file : nullptr;
    } catch (const Error& error) {
      const std::optional<FileStatus> status = filesystem_.status(mark.path);
      if (status && status->identity == mark.status.identity) {
        report_unreadable(trails_, error, !is_history);
      }
      return nullptr;
    }
  }

  bool open(Trail& trail, bool is_history) {
    const Mark& mark = trail.mark;
    const auto file = mark.has_left ? nullptr : open_listed(mark, is_history);
    if (!file) {
      return false;
    }
    auto bytes = std::make_unique<FileStream>(
        file, is_history ? mark.status.size : FileStream::kNoLimit, trails_.follow || mark.is_cut);
    FileStream* const stream = bytes.get();
    trail.open.reset(new OpenFile{stream, JobReader(std::move(bytes), mark.path, plan_, file)});
    JobReader& reader = trail.open->reader;
    if (plan_.known_layout && mark.status.is_as(plan_.known_file) && !mark.borrows_header) {
      reader.assume_known();
    }
    if (mark.offset == 0) {
      const auto header = trails_.headers.find(unrotated_name(mark.path));
      reader.chunks().succeed(header != trails_.headers.end() ? header->second : mark.header);
    } else if (!resume(reader.chunks(), mark, file)) {
      trail.open.reset();
      return false;
    }
    make_room_for(trail);
    return true;
  }

  /// False if rotation has emptied a followed file since it was opened.
  bool resume(ChunkReader& chunks, const Mark& mark,
              const std::shared_ptr<const ReadableFile>& file) const {
    try {
      chunks.resume(mark);
      return true;
    } catch (const Error&) {
      if (!trails_.follow || file->status().is_as(mark.status) ||
          compare(file, mark, trails_.options) == Likeness::Same) {
        throw;
      }
      return false;
    }
  }

  void make_room_for(const Trail& opened) {
    const auto is_closed = [&](uint64_t number) {
      const auto found = trails_.all.find(number);
      return number == opened.mark.number || found == trails_.all.end() || !found->second.open;
    };
    std::erase_if(open_, is_closed);
    const auto idle = std::ranges::find_if(
        open_, [&](uint64_t number) { return !trails_.all.at(number).is_queued; });
    if (open_.size() >= kMostOpen && idle != open_.end()) {
      trails_.all.at(*idle).open.reset();
      open_.erase(idle);
    }
    open_.push_back(opened.mark.number);
  }

  std::shared_ptr<Chunk> next_chunk_of(Trail& trail) {
    reader_ = &trail.open->reader;
    ChunkReader& chunks = reader_->chunks();
    chunks.rename(trail.mark.path);
    std::shared_ptr<Chunk> chunk = chunks.next();
    if (!chunk && !chunks.finished()) {
      chunk = last_chunk_of(trail);
    }
    if (!chunk) {
      return nullptr;
    }
    const bool is_first = trail.mark.offset == 0;
    advance(trail, chunks.mark());
    chunk->start = with_place(trail.mark, chunk->start);
    chunk->start.unread += chunk->size;
    chunk->other_files = trails_.marks;
    if (is_first) {
      note_header(trail.mark);
    }
    return chunk;
  }

  /// The record without an end, once it is certain that none will come.
  std::shared_ptr<Chunk> last_chunk_of(Trail& trail) const {
    ChunkReader& chunks = trail.open->reader.chunks();
    const FileStream& stream = *trail.open->stream;
    // Until a census has looked for it, a copy may hold the whole record.
    if (stream.was_truncated()) {
      return trail.lost_at ? chunks.abandon() : nullptr;
    }
    if (trail.mark.is_cut) {
      return chunks.abandon();
    }
    const bool is_complete = trail.is_at_rest() || chunks.holds_whole_record();
    if (!is_complete || !stream.status().is_as(trail.mark.status)) {
      return nullptr;
    }
    trail.is_finished = true;
    chunks.end_here();
    return chunks.next();
  }

  /// The facts of `file`, at the place that a reader gives.
  static Mark with_place(const Mark& file, Mark place) {
    place.number = file.number;
    place.status = file.status;
    place.unread = file.unread;
    place.is_cut = file.is_cut;
    place.has_left = file.has_left;
    return place;
  }

  static uint64_t unread_bytes(const Trail& trail) {
    const uint64_t taken = trail.open->stream->offset();
    ChunkReader& chunks = trail.open->reader.chunks();
    return chunks.held_bytes() + (std::max(trail.mark.status.size, taken) - taken);
  }

  void advance(Trail& trail, Mark place) {
    trail.mark = with_place(trail.mark, std::move(place));
    trail.mark.unread = unread_bytes(trail);
    trails_.save(trail);
  }

  void end_turn(Trail& trail) {
    Mark& mark = trail.mark;
    FileStream& stream = *trail.open->stream;
    ChunkReader& chunks = trail.open->reader.chunks();
    if (mark.offset == 0 && chunks.layout()) {
      mark.header = chunks.mark().header;
      note_header(mark);
    }
    const bool is_unexplained = stream.was_truncated() && !trail.lost_at;
    mark.unread = unread_bytes(trail);
    mark.is_read = mark.unread == 0 && !is_unexplained;
    trails_.save(trail);
    stream.lift_limit();
    if (!trails_.follow || chunks.finished()) {
      trail.is_finished = true;
      trail.open.reset();
    }
    if (is_unexplained) {
      list_files(Occasion::Running);
    }
  }

  ReadPlan plan_;
  Trails trails_;
  const FileSystem& filesystem_;
  std::shared_ptr<Vitals> vitals_;
  Vitals::Clock::time_point next_publication_;
  std::optional<Lookout> lookout_;
  bool is_plain_ = false;
  bool skips_history_ = false;
  /// The numbers of the trails that may be open, in the order in which they were opened.
  std::deque<uint64_t> open_;
  /// The trails that had something to read at the last look, each with its size then.
  std::vector<std::pair<uint64_t, uint64_t>> owed_;
  JobReader* reader_ = nullptr;
  uint64_t total_bytes_ = 0;
  uint64_t done_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Feed> make_file_feed(FileSet set, const std::vector<ListedFile>& files,
                                     ReadPlan plan, const ReadRequest& request) {
  return std::make_unique<FileFeed>(std::move(set), files, std::move(plan), request);
}

}  // namespace tenon::io
