#include "connectors/files/text/losses.h"

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/files/text/likeness.h"

namespace tenon::io {
namespace {

using Clock = Trail::Clock;

/// A listing may miss a file that is being renamed, or a copy that was made a moment ago.
constexpr auto kTimeToReappear = std::chrono::seconds(2);
/// A writer may hold on to a file that was moved out of sight.
constexpr auto kTimeToLetGo = std::chrono::minutes(1);
constexpr auto kTimeToEndALine = std::chrono::seconds(3);

/// The file that has the mark's path now, or null.
SharedFile heir_of(const Trails& trails, const Mark& mark) {
  const FileSystem& filesystem = trails.set.filesystem();
  const std::optional<FileStatus> status = filesystem.status(mark.path);
  return status && status->regular ? filesystem.open(mark.path) : nullptr;
}

/// A bounded job has no reason to expect rotation, so for it a change is more likely a mistake.
void check_at_restart(const Trails& trails, const Mark& mark) {
  const SharedFile heir = heir_of(trails, mark);
  if (!heir) {
    if (!trails.follow && mark.unread > 0) {
      throw_input_changed(mark.path, fmt::format("removed, with {} bytes unread,", mark.unread));
    }
    return;
  }
  const Likeness likeness = compare(heir, mark, trails.options);
  if (likeness == Likeness::Same && mark.offset > 0) {
    throw_input_changed(mark.path, "left out of the input");
  }
  if (mark.offset > 0 && (!trails.follow || likeness == Likeness::Edited)) {
    throw_input_changed(mark.path, likeness == Likeness::Shorter ? "shortened" : "replaced");
  }
}

void report_loss(const Trails& trails, const Trail& trail, bool is_restart) {
  const Mark& mark = trail.mark;
  const std::optional<FileStatus> heir = trails.set.filesystem().status(mark.path);
  const bool is_unseen = heir && (is_restart || heir->identity == mark.status.identity);
  if (mark.unread > 0 || !is_unseen || mark.offset == 0) {
    report_unread(trails, mark);
    return;
  }
  trails.options.warnings->add(fmt::format(
      "{} was emptied or replaced, and no copy of it was found: if it had grown past the {} bytes "
      "that were read, those rows are lost",
      printable(mark.path), mark.offset));
}

}  // namespace

bool note_absence(Trails& trails, Trail& trail, bool has_heir) {
  Mark& mark = trail.mark;
  const bool is_intact = trail.open && trail.open->stream->is_intact();
  const FileStatus status = is_intact ? trail.open->stream->status() : mark.status;
  const bool is_lost = !is_intact || status.deleted;
  if (is_lost && !trail.lost_at) {
    trail.lost_at = Clock::now();
  }
  trail.is_retired = is_lost || has_heir;
  trail.had_left = mark.has_left;
  if (mark.has_left && status.is_as(mark.status)) {
    return false;
  }
  mark.unread += status.size - std::min(status.size, mark.status.size);
  mark.is_read &= is_intact ? status.is_as(mark.status) : !trail.open;
  mark.status = status;
  trail.changed_at = Clock::now();
  trail.is_finished = false;
  mark.has_left = true;
  trails.save(trail);
  return trail.open != nullptr;
}

bool give_up_lost(Trails& trails, bool is_restart) {
  bool is_waiting = false;
  for (auto entry = trails.all.begin(); entry != trails.all.end();) {
    Trail& trail = (entry++)->second;
    if (!trail.mark.has_left) {
      continue;
    }
    if (!trail.lost_at && !trail.is_queued && Clock::now() - trail.changed_at > kTimeToLetGo) {
      trail.open.reset();
    }
    if (!trail.lost_at ||
        (!is_restart && (trail.is_queued || Clock::now() - *trail.lost_at < kTimeToReappear))) {
      is_waiting |= trail.lost_at.has_value();
      continue;
    }
    if (!trail.mark.is_ignored && !trails.set.is_skipped(trail.mark.path)) {
      const bool is_news = is_restart && !trail.had_left;
      if (is_news) {
        check_at_restart(trails, trail.mark);
      }
      report_loss(trails, trail, is_news);
    }
    trails.remove(trail);
  }
  return is_waiting;
}

void note_new_size(const Trails& trails, Mark& mark, uint64_t size, bool is_restart) {
  if (size >= mark.status.size) {
    mark.unread += mark.is_ignored ? 0 : size - mark.status.size;
    return;
  }
  if (is_restart && !trails.follow) {
    throw_input_changed(mark.path, "shortened or replaced");
  }
  Mark cut = mark;
  cut.unread = std::min(mark.unread, mark.status.size - size);
  mark.unread -= cut.unread;
  report_unread(trails, cut);
}

void report_unread(const Trails& trails, const Mark& mark) {
  if (mark.unread > 0) {
    trails.options.warnings->add(
        fmt::format("rows are lost: at least {} bytes of {} were deleted before they were read",
                    mark.unread, printable(mark.path)));
  }
}

void report_unreadable(const Trails& trails, const Error& error, bool is_running) {
  if (!is_running) {
    throw Error(error);
  }
  trails.options.warnings->add("unreadable", error.message(),
                               [&] { return error.message() + "; it will be tried again"; });
}

void warn_of_open_line(const Trails& trails, const Trail& trail) {
  const Mark& mark = trail.mark;
  if (trails.follow && mark.unread > 0 && !trail.is_queued && !trail.is_retired &&
      Clock::now() - trail.changed_at > kTimeToEndALine) {
    trails.options.warnings->add("open line", mark.path, [&] {
      return fmt::format("the last line of {} has no line end, and is not read until it has one",
                         printable(mark.path));
    });
  }
}

void warn_of_twin(const Trails& trails, const ListedFile& file, const ListedFile& original,
                  bool is_new) {
  if (is_new && file.status.size > 0) {
    trails.options.warnings->add("twin", file.path, [&] {
      return fmt::format("{} begins as {} does, and is read as a file of its own",
                         printable(file.path), printable(original.path));
    });
  }
}

}  // namespace tenon::io
