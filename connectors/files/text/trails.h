#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "connectors/files/sets/file_set.h"
#include "connectors/files/text/job_reader.h"
#include "connectors/filesystems/file_stream.h"

namespace tenon::io {

struct OpenFile {
  /// Owned by the reader.
  FileStream* stream;
  JobReader reader;
};

/// One file's text, wherever renaming, copying and compression take it.
struct Trail {
  using Clock = std::chrono::steady_clock;

  Mark mark;
  std::unique_ptr<OpenFile> open;
  bool is_queued = false;
  /// Another file has its place, so it is read first, and its last line may lack an end.
  bool is_retired = false;
  /// It has been read to its very end since it last changed.
  bool is_finished = false;
  /// Its mark had left its path even before the last census.
  bool had_left = false;
  Clock::time_point changed_at = Clock::now();
  /// When it was first seen that no file holds its text.
  std::optional<Clock::time_point> lost_at;
  std::optional<Clock::time_point> holding_since;

  /// Whether it is time to take its last line as it is.
  bool is_at_rest() const;
  /// Whether other files should wait for that line, so that rows keep their order. They wait only
  /// briefly, since the writer may never let go.
  bool holds_up_others();
};

/// The files of a source, and the order in which those with something to read get their turn.
struct Trails {
  Trails(FileSet file_set, const TextOptions& text_options, bool is_followed)
      : set(std::move(file_set)), options(text_options), follow(is_followed) {}

  /// Gives the mark its number.
  Trail& add(Mark mark);
  void remove(Trail& trail);
  void enqueue(Trail& trail);
  /// Call after a change of its mark.
  void save(const Trail& trail) { marks.put(trail.mark); }

  FileSet set;
  const TextOptions& options;
  bool follow;
  std::map<uint64_t, Trail> all;
  std::deque<Trail*> queue;
  Marks marks;
  /// By unrotated name: the last header that a file of that name had.
  std::map<std::string, std::string, std::less<>> headers;
  uint64_t next_number = 0;
};

}  // namespace tenon::io
