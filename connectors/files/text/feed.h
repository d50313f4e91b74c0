#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/text/chunk_reader.h"
#include "connectors/filesystems/local/pipe.h"
#include "connectors/input.h"
#include "connectors/portion.h"

namespace tenon::io {

/// A chunk, and what turns it into columns.
struct Job {
  std::shared_ptr<const Chunk> chunk;
  std::shared_ptr<const Decoder> decoder;
};

/// How the files of one source are to be read.
struct ReadPlan {
  /// Its spellings are empty if each file is to show its own.
  Target target;
  /// What inference found for one of the files.
  std::string known_path;
  std::shared_ptr<const Layout> known_layout;
  Portion chunk;
};

/// The jobs of one file or pipe.
class JobReader {
 public:
  /// A file is `rereadable`: all of it may be searched for a value that settles a spelling.
  JobReader(std::unique_ptr<ByteStream> bytes, const std::string& path, const ReadPlan& plan,
            bool rereadable);

  ChunkReader& chunks() { return chunks_; }
  Job job_for(std::shared_ptr<const Chunk> chunk);

 private:
  std::vector<Spelling> find_spellings(const Chunk& chunk);

  const ReadPlan& plan_;
  bool rereadable_;
  ChunkReader chunks_;
  std::shared_ptr<const Decoder> decoder_;
};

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

  virtual int wake_descriptor() const { return -1; }
  /// The marks after every job so far; nothing if the feed cannot be rewound.
  virtual std::optional<Marks> marks() const { return std::nullopt; }
};

std::unique_ptr<Feed> make_pipe_feed(std::shared_ptr<Pipe> pipe, ReadPlan plan);

/// `files` are those that `plan.target.options.path` matched.
std::unique_ptr<Feed> make_file_feed(const std::vector<ListedFile>& files, ReadPlan plan,
                                     const ReadRequest& request);

}  // namespace tenon::io
