#include "connectors/files/text/census.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "common/error.h"
#include "connectors/files/sets/path_columns.h"
#include "connectors/files/sets/rotation.h"
#include "connectors/files/text/likeness.h"
#include "connectors/files/text/losses.h"

namespace tenon::io {
namespace {

using Clock = Trail::Clock;

/// A listed file that is not simply a trail's own.
struct Stranger {
  const ListedFile* file;
  bool is_outside;
  std::string head;
  bool is_placed = false;
};

/// Among files of one unrotated name: the oldest first, and the one that is written last.
bool is_older(const Mark& one, const Mark& other) {
  const auto rank = [](const Mark& mark) {
    return std::pair(!has_rotated_name(mark.path), mark.status.modified);
  };
  return rank(one) != rank(other) ? rank(one) < rank(other) : one.path > other.path;
}

class Census {
 public:
  Census(Trails& trails, const Listing& listing, size_t first_rotated, Occasion occasion)
      : trails_(trails), listing_(listing), first_rotated_(first_rotated), occasion_(occasion) {}

  bool take() {
    find_in_place();
    if (found_.size() < trails_.all.size()) {
      find_renamed();
    }
    read_heads();
    if (found_.size() < trails_.all.size()) {
      find_copies(note_absences());
    }
    for (const Stranger& stranger : strangers_) {
      if (!stranger.is_placed) {
        admit(stranger);
      }
    }
    retire_and_queue();
    is_waiting_ |= give_up_lost(trails_, occasion_ == Occasion::Restart);
    return is_waiting_;
  }

 private:
  /// Null if the path has passed to another file since it was listed, or if it cannot be opened.
  SharedFile open(const ListedFile& listed) {
    try {
      SharedFile file = trails_.set.filesystem().open(listed.path);
      if (file->status().identity == listed.status.identity) {
        return file;
      }
    } catch (const Error& error) {
      const std::optional<FileStatus> status = trails_.set.filesystem().status(listed.path);
      if (status && status->identity == listed.status.identity) {
        report_unreadable(trails_, error, occasion_ == Occasion::Running);
      }
    }
    is_waiting_ = true;
    return nullptr;
  }

  /// Ask after reading: the size in a stale listing would later be reported as lost.
  bool was_cut_since(const ListedFile& listed, const SharedFile& file) {
    const bool was_cut = file->status().size < listed.status.size;
    is_waiting_ |= was_cut;
    return was_cut;
  }

  /// Until its successor has some, a writer may still be at the old file.
  bool has_data(std::string_view path) const {
    const auto listed = listed_.find(path);
    return listed != listed_.end() && listed->second->status.size > 0;
  }

  /// Places the trail at a file that has its inode, if that still has its text too.
  bool place_if_held(Trail& trail, const ListedFile& listed) {
    Mark& mark = trail.mark;
    const bool is_cut_off = trail.open && trail.open->stream->was_truncated();
    if ((listed.status.is_as(mark.status) && !is_cut_off && !trail.lost_at) ||
        (mark.offset > 0 && trail.open && trail.open->stream->is_intact())) {
      place(trail, listed);
      return true;
    }
    const SharedFile file = open(listed);
    if (!file) {
      return place_unseen(trail, listed);
    }
    if (compare(file, mark, trails_.options) != Likeness::Same) {
      return false;
    }
    if (mark.offset == 0) {
      const Digest head = Digest::of(head_of(file, trails_.options));
      if (was_cut_since(listed, file)) {
        return false;
      }
      mark.opening = mark.head = head;
    }
    trail.open.reset();
    place(trail, listed);
    return true;
  }

  /// The listed size may be that of another text, so it waits for the next census to compare them.
  bool place_unseen(Trail& trail, ListedFile listed) {
    trail.open.reset();
    if (trail.lost_at) {
      return false;
    }
    listed.status.size = trail.mark.status.size;
    listed.status.modified = 0;
    place(trail, listed);
    return true;
  }

  void place(Trail& trail, const ListedFile& listed) {
    found_.insert(&trail);
    Mark& mark = trail.mark;
    const bool has_changed = !listed.status.is_as(mark.status);
    if (!has_changed && mark.path == listed.path && !mark.has_left) {
      return;
    }
    if (listed.status.identity == mark.status.identity || mark.path == listed.path) {
      note_new_size(trails_, mark, listed.status.size, occasion_ == Occasion::Restart);
    }
    if (listed.status.identity != mark.status.identity) {
      trail.open.reset();
    }
    mark.path = listed.path;
    mark.status = listed.status;
    mark.is_read &= !has_changed;
    mark.has_left = trail.is_finished = false;
    trail.lost_at.reset();
    trail.changed_at = Clock::now();
    trails_.save(trail);
    changed_.push_back(&trail);
  }

  void find_in_place() {
    for (auto& [number, trail] : trails_.all) {
      by_path_.emplace(trail.mark.path, &trail);
    }
    for (size_t i = 0; i < listing_.files.size(); ++i) {
      const ListedFile& file = listing_.files[i];
      listed_.emplace(file.path, &file);
      const auto [first, last] = by_path_.equal_range(file.path);
      const bool is_placed = std::any_of(first, last, [&](const auto& entry) {
        Trail& trail = *entry.second;
        return !found_.contains(&trail) && trail.mark.status.identity == file.status.identity &&
               place_if_held(trail, file);
      });
      if (!is_placed) {
        strangers_.push_back({&file, i >= first_rotated_});
      }
    }
  }

  void find_renamed() {
    std::multimap<decltype(FileStatus::identity), Trail*> by_identity;
    for (Trail* trail : missing()) {
      by_identity.emplace(trail->mark.status.identity, trail);
    }
    for (Stranger& stranger : strangers_) {
      const auto [first, last] = by_identity.equal_range(stranger.file->status.identity);
      for (auto entry = first; entry != last && !stranger.is_placed; ++entry) {
        Trail& trail = *entry->second;
        stranger.is_placed = !found_.contains(&trail) && place_if_held(trail, *stranger.file);
      }
    }
  }

  std::vector<Trail*> missing() const {
    std::vector<Trail*> trails;
    for (auto& [number, trail] : trails_.all) {
      if (!found_.contains(&trail)) {
        trails.push_back(&trail);
      }
    }
    return trails;
  }

  /// A stranger that cannot be read now counts as placed, and is looked at again.
  void read_heads() {
    std::set<decltype(FileStatus::identity)> taken;
    for (const Trail* trail : strangers_.empty() ? decltype(found_)() : found_) {
      taken.insert(trail->mark.status.identity);
    }
    for (Stranger& stranger : strangers_) {
      const bool is_link = trails_.follow && taken.contains(stranger.file->status.identity);
      const SharedFile file = stranger.is_placed || is_link ? nullptr : open(*stranger.file);
      stranger.is_placed = file == nullptr;
      // With nothing to compare it to, it need not be kept.
      if (file && occasion_ != Occasion::Start) {
        stranger.head = head_of(file, trails_.options);
        stranger.is_placed = was_cut_since(*stranger.file, file);
      }
    }
  }

  /// Returns the trails whose text another file may have taken over, the best known first.
  std::vector<Trail*> note_absences() {
    std::vector<Trail*> lost;
    for (Trail* trail : missing()) {
      if (note_absence(trails_, *trail, has_data(trail->mark.path))) {
        changed_.push_back(trail);
      }
      const Mark& mark = trail->mark;
      const bool has_text = mark.offset > 0 || mark.is_ignored || !mark.is_read;
      if (trail->lost_at && has_text && mark.opening.size > 0) {
        lost.push_back(trail);
      }
    }
    std::ranges::sort(lost, std::greater{}, [](const Trail* trail) {
      return std::pair(trail->mark.head.size, trail->mark.offset);
    });
    return lost;
  }

  /// The strangers that begin with `opening`.
  const std::vector<Stranger*>& beginning_with(Digest opening) {
    const auto [index, is_new] = by_opening_.try_emplace(opening.size);
    for (size_t i = 0; is_new && i < strangers_.size(); ++i) {
      const std::string_view head = strangers_[i].head;
      if (head.size() >= opening.size) {
        index->second[Digest::of(head.substr(0, opening.size)).checksum].push_back(&strangers_[i]);
      }
    }
    return index->second[opening.checksum];
  }

  void find_copies(const std::vector<Trail*>& lost) {
    // A file that was replaced by its longer self comes before a copy, and that before a short one.
    for (const auto& [wanted, in_place] :
         {std::pair{Likeness::Same, true}, {Likeness::Same, false}, {Likeness::Shorter, false}}) {
      for (Trail* trail : lost) {
        for (Stranger* stranger : beginning_with(trail->mark.opening)) {
          if (!found_.contains(trail) && !stranger->is_placed &&
              in_place == (stranger->file->path == trail->mark.path) &&
              likeness_of(*stranger, trail->mark) == wanted) {
            adopt(*trail, *stranger, wanted);
          }
        }
      }
    }
  }

  Likeness likeness_of(Stranger& stranger, const Mark& mark) {
    const std::string& path = stranger.file->path;
    // Rows in another partition are other rows. Of an ignored file, only the head is known.
    if (partition_of(path) != partition_of(mark.path) ||
        (mark.is_ignored && stranger.head.size() != mark.head.size)) {
      return Likeness::Other;
    }
    const SharedFile file = open(*stranger.file);
    stranger.is_placed = file == nullptr;
    const Likeness likeness = file ? compare(file, mark, trails_.options) : Likeness::Other;
    return likeness == Likeness::Shorter && !are_kin(path, mark.path) ? Likeness::Other : likeness;
  }

  void adopt(Trail& trail, Stranger& stranger, Likeness likeness) {
    Mark& mark = trail.mark;
    if (!are_kin(stranger.file->path, mark.path) && mark.offset > 0) {
      warn_of_copy(*trails_.options.warnings, stranger.file->path, mark.path);
    }
    const auto original = listed_.find(mark.path);
    mark.is_cut |= original != listed_.end() && original->second != stranger.file &&
                   original->second->status.identity == mark.status.identity;
    if (likeness == Likeness::Shorter) {
      // The copy was made before the last rows that were read had been written.
      report_unread(trails_, mark);
      const Digest head = Digest::of(stranger.head);
      mark = {.number = mark.number, .opening = head, .head = head, .is_ignored = true};
    }
    trail.open.reset();
    place(trail, *stranger.file);
    stranger.is_placed = true;
  }

  /// The listed file of which the stranger is, or may be about to become, a copy; or else null.
  const ListedFile* original_of(const ListedFile& stranger, std::string_view head) {
    if (!originals_) {
      originals_.emplace(listing_.files);
    }
    for (const ListedFile* original : originals_->of(stranger.path)) {
      const SharedFile file = open(*original);
      const bool is_alike = file && head_of(file, trails_.options).starts_with(head);
      // It may have been cut or deleted just now, which the next census will know.
      if (!file || is_alike || was_cut_since(*original, file)) {
        return original;
      }
    }
    return nullptr;
  }

  /// The mark of a file of the same unrotated name that began alike; or else null.
  const Mark* read_before(const std::string& path, std::string_view head) const {
    for (const auto& [number, trail] : trails_.all) {
      const Mark& mark = trail.mark;
      if (mark.offset > 0 && unrotated_name(mark.path) == unrotated_name(path) &&
          begins_with(head, head.size() < mark.head.size ? mark.opening : mark.head)) {
        return &mark;
      }
    }
    return nullptr;
  }

  void admit(const Stranger& stranger) {
    const ListedFile& file = *stranger.file;
    const SharedFile opened = occasion_ == Occasion::Start ? open(file) : nullptr;
    const std::string head = opened ? head_of(opened, trails_.options) : stranger.head;
    const bool is_old = stranger.is_outside && !trails_.marks.knows_rotated;
    const bool is_fresh = trails_.follow && file.status.is_fresh();
    if (const ListedFile* original = is_old && !is_fresh ? nullptr : original_of(file, head)) {
      // Rotation makes its copy before it truncates or deletes the original.
      if (is_fresh || stranger.is_outside) {
        is_waiting_ |= is_fresh;
        return;
      }
      warn_of_twin(trails_, file, *original, occasion_ != Occasion::Start);
    }
    const bool may_be_ignored = stranger.is_outside && !head.empty();
    const Mark* known = may_be_ignored && !is_old ? read_before(file.path, head) : nullptr;
    if (known != nullptr) {
      warn_of_copy(*trails_.options.warnings, file.path, known->path);
    }
    const bool is_ignored = may_be_ignored && (is_old || known != nullptr);
    const auto header = trails_.headers.find(unrotated_name(file.path));
    const Digest digest = Digest::of(head);
    changed_.push_back(
        &trails_.add({.path = file.path,
                      .opening = digest,
                      .head = digest,
                      .header = header != trails_.headers.end() ? header->second : "",
                      .status = file.status,
                      .unread = is_ignored ? 0 : file.status.size,
                      .is_ignored = is_ignored}));
  }

  void retire_and_queue() {
    for (auto& [number, trail] : trails_.all) {
      const Mark& mark = trail.mark;
      if (!mark.is_read && !mark.is_ignored && !trail.is_finished && !mark.has_left) {
        trail.is_retired = has_rotated_name(mark.path) && has_data(unrotated_name(mark.path));
        warn_of_open_line(trails_, trail);
      }
      const bool awaits_end =
          trail.is_retired && !mark.is_read && !mark.is_ignored && !trail.is_finished;
      is_waiting_ |= awaits_end;
      if (occasion_ == Occasion::Restart || awaits_end) {
        changed_.push_back(&trail);
      }
    }
    sort_changed();
    for (Trail* trail : changed_) {
      if (!trail->mark.is_read && (!trail->mark.has_left || trail->open)) {
        trails_.enqueue(*trail);
      }
    }
    if (occasion_ == Occasion::Running && !changed_.empty()) {
      std::ranges::stable_partition(trails_.queue, &Trail::is_retired);
    }
  }

  /// As they are listed, but with the generations of each name together, and in their order.
  void sort_changed() {
    std::unordered_map<std::string_view, size_t> place_of_name;
    for (size_t i = 0; !changed_.empty() && i < listing_.files.size(); ++i) {
      place_of_name.try_emplace(unrotated_name(listing_.files[i].path), i + 1);
    }
    const auto rank = [&](const Trail* trail) {
      const auto place = place_of_name.find(unrotated_name(trail->mark.path));
      return std::tuple(place == place_of_name.end() ? 0 : place->second, !trail->mark.has_left,
                        trail->mark.offset == 0);
    };
    std::ranges::stable_sort(changed_, [&](const Trail* one, const Trail* other) {
      const auto [first, second] = std::pair(rank(one), rank(other));
      return first != second ? first < second : is_older(one->mark, other->mark);
    });
  }

  Trails& trails_;
  const Listing& listing_;
  size_t first_rotated_;
  Occasion occasion_;

  std::unordered_map<std::string_view, const ListedFile*> listed_;
  /// By the paths that they had before this census.
  std::unordered_multimap<std::string, Trail*> by_path_;
  std::unordered_set<const Trail*> found_;
  std::vector<Stranger> strangers_;
  std::optional<Originals> originals_;
  /// By the size of an opening, and then by its checksum.
  std::map<uint64_t, std::unordered_map<uint64_t, std::vector<Stranger*>>> by_opening_;
  std::vector<Trail*> changed_;
  bool is_waiting_ = false;
};

}  // namespace

bool take_census(Trails& trails, const Listing& listing, size_t first_rotated, Occasion occasion) {
  const bool is_waiting = Census(trails, listing, first_rotated, occasion).take();
  trails.marks.knows_rotated = true;
  return is_waiting;
}

}  // namespace tenon::io
