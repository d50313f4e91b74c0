#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/text/chunk_reader.h"
#include "connectors/formats/text/survey.h"

namespace tenon::io {

/// A chunk, and what turns it into columns.
struct Job {
  std::shared_ptr<const Chunk> chunk;
  std::shared_ptr<const Decoder> decoder;
};

/// How the files of one source are to be read.
struct ReadPlan {
  /// Its spellings say only which types were given, since each file shows its own.
  Target target;
  /// What inference found, for each of the target's columns; or nothing.
  std::vector<Survey::Found> found;
  /// The first file that it saw, and that file's layout.
  FileStatus known_file;
  std::shared_ptr<const Layout> known_layout;
  Portion chunk;
  /// As that of a ReadRequest.
  bool is_stored = false;
};

/// The jobs of one file or pipe.
class JobReader {
 public:
  /// `plan` must outlive the jobs. Given the `file`, all of that may be searched for a value that
  /// settles a spelling.
  JobReader(std::unique_ptr<ByteStream> bytes, const std::string& path, const ReadPlan& plan,
            std::shared_ptr<const ReadableFile> file);

  /// Says that this is the first file that inference saw, so that it need not be surveyed again.
  void assume_known();

  ChunkReader& chunks() { return chunks_; }
  Job job_for(std::shared_ptr<const Chunk> chunk);

 private:
  const ReadPlan& plan_;
  std::shared_ptr<const ReadableFile> file_;
  bool is_known_ = false;
  ChunkReader chunks_;
  std::shared_ptr<const Decoder> decoder_;
};

}  // namespace tenon::io
