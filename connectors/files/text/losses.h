#pragma once

#include "common/error.h"
#include "connectors/files/text/trails.h"

/// What becomes of a trail whose file has gone or shrunk. Nothing is lost without a word.
namespace tenon::io {

/// For a trail that no listed file continues. `has_heir` says that another with data has its path.
/// Returns whether its open file has something to read.
bool note_absence(Trails& trails, Trail& trail, bool has_heir);

/// Forgets the trails that will not be found again, and returns whether others still may be.
/// At a restart, throws error[checkpoint] where going on could repeat or lose rows needlessly.
bool give_up_lost(Trails& trails, bool is_restart);

/// For a file that still has the text before its mark.
void note_new_size(const Trails& trails, Mark& mark, uint64_t size, bool is_restart);

/// Warns of the bytes past the mark, if there were any.
void report_unread(const Trails& trails, const Mark& mark);

/// A job that `is_running` warns and tries again. Any other throws.
void report_unreadable(const Trails& trails, const Error& error, bool is_running);

/// For a followed file that has long ended in the middle of a line.
void warn_of_open_line(const Trails& trails, const Trail& trail);

/// For a new file that begins as another does, which has stayed.
void warn_of_twin(const Trails& trails, const ListedFile& file, const ListedFile& original,
                  bool is_new);

}  // namespace tenon::io
