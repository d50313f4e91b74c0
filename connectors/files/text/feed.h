#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/sets/file_set.h"
#include "connectors/files/text/job_reader.h"
#include "connectors/filesystems/local/pipe.h"
#include "connectors/input.h"

namespace tenon::io {

/// Where the chunks of a source come from: first its history, then what is live.
class Feed {
 public:
  virtual ~Feed() = default;

  virtual bool has_history() const = 0;
  /// Nothing at the end of the history. Calls may come from any thread, one at a time.
  virtual std::optional<Job> next_of_history() = 0;
  /// Nothing if there is none for now.
  virtual std::optional<Job> next_live() = 0;
  /// Whether nothing live will come.
  virtual bool ended() const = 0;

  /// As those of a Source.
  virtual bool may_lag() const { return false; }
  virtual void look() {}
  virtual bool has_caught_up() const { return true; }

  virtual int wake_descriptor() const { return -1; }
  /// The marks after every job so far; nothing if the feed cannot be rewound.
  virtual std::optional<Marks> marks() const { return std::nullopt; }
};

std::unique_ptr<Feed> make_pipe_feed(std::shared_ptr<Pipe> pipe, ReadPlan plan);

/// `files` are those that the set had when the input was opened.
std::unique_ptr<Feed> make_file_feed(FileSet set, const std::vector<ListedFile>& files,
                                     ReadPlan plan, const ReadRequest& request);

}  // namespace tenon::io
