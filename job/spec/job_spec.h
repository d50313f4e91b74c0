#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/parameters.h"
#include "connectors/files/folder/folder_options.h"
#include "connectors/output.h"
#include "job/spec/script.h"
#include "runtime/scheduler/clock.h"

namespace tenon::job {

/// Gives data to the relation of this name, or declares one with inferred columns.
struct InputSpec {
  std::string name;
  /// A file, a glob, a FIFO, or `-` for standard input.
  std::string path;
  bool is_stream = false;
};

/// All that a job is to do. A path that is not wanted is empty. Messages name each member by its
/// option in docs/cli.md.
struct JobSpec {
  Script script;
  std::vector<InputSpec> inputs;
  /// By name, in lower case.
  Parameters parameters;
  /// How often the source of each table is looked at, unless the script says so itself.
  std::optional<int64_t> reload;
  /// Waits for rows appended to the files of streams.
  bool follow = false;
  /// The lines that a replay reads.
  std::string events;
  size_t threads = 1;
  /// A folder that keeps built tables.
  std::string cache;

  /// As `path` and `format` of an io::WriteRequest.
  std::string output;
  std::string format;
  bool escape_formulas = false;
  io::FolderOptions folder;

  /// `HOST:PORT`, or only the port.
  std::string listen;
  std::string metrics;
  std::string rejects;
  std::string misses;
  std::string record;

  /// A folder.
  std::string checkpoint;
  int64_t checkpoint_interval = 10 * runtime::kSecond;
  /// It goes on from the checkpoint of another query, and with the second also if rows are lost.
  bool accepts_changes = false;
  bool accepts_losses = false;
  /// Where state on disk lies without a checkpoint.
  std::string state_folder;

  bool output_is_stdout() const { return output.empty() || output == "-"; }
  bool output_is_folder() const { return folder.is_wanted(); }
  /// A mistyped one too, so that no file is named after its password.
  bool output_is_url() const { return io::looks_like_url(output); }
};

}  // namespace tenon::job
