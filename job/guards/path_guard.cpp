#include "job/guards/path_guard.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/url.h"
#include "connectors/files/files.h"
#include "connectors/files/folder/folder_layout.h"
#include "connectors/filesystems/local/glob.h"
#include "connectors/filesystems/registry/filesystems.h"
#include "job/checkpoint/checkpoint_store.h"
#include "job/files/files.h"
#include "job/guards/url_guard.h"

namespace tenon::job {
namespace {

namespace fs = std::filesystem;

using Inode = std::pair<dev_t, ino_t>;

/// Only regular files have one here: a terminal or /dev/null may well be both read and written.
std::optional<Inode> inode_of(const std::string& path, int dash_descriptor) {
  struct stat status{};
  const int failed = path == "-" ? fstat(dash_descriptor, &status) : stat(path.c_str(), &status);
  if (failed != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return Inode{status.st_dev, status.st_ino};
}

struct Output {
  std::string option;
  std::string path;

  std::optional<Inode> inode() const { return inode_of(path, STDOUT_FILENO); }
  std::string label() const {
    return path == "-" ? "standard output" : fmt::format("{} '{}'", option, path);
  }
};

std::vector<Output> outputs_of(const JobSpec& spec) {
  std::vector<Output> outputs;
  if (!spec.output_is_url() && !is_url(spec.output) && !spec.output_is_folder()) {
    outputs.push_back({"--output", spec.output_is_stdout() ? "-" : spec.output});
  }
  for (Output& output : std::vector<Output>{{"--metrics", spec.metrics},
                                            {"--rejects", spec.rejects},
                                            {"--misses", spec.misses},
                                            {"--record", spec.record}}) {
    if (output.path == "-") {
      throw Error(ErrorKind::Usage, fmt::format("{} needs a file", output.option), {},
                  "/dev/stderr shows it on the terminal");
    }
    if (!output.path.empty() && !io::looks_like_url(output.path)) {
      outputs.push_back(std::move(output));
    }
  }
  if (!spec.checkpoint.empty()) {
    for (std::string& path : CheckpointStore::files_in(spec.checkpoint)) {
      outputs.push_back({"--checkpoint", std::move(path)});
    }
  }
  return outputs;
}

/// Every path and glob that is given as data, whether or not the query reads it.
std::vector<std::string> input_patterns(const JobSpec& spec, const driver::Query& query,
                                        const Inputs& inputs) {
  std::vector<std::string> patterns = {spec.script.path, spec.events};
  for (const InputSpec& input : spec.inputs) {
    patterns.push_back(input.path);
  }
  for (const bound::Relation& relation : query.bound().relations) {
    std::ranges::move(unpack_list(inputs.path_of(relation).value_or("")),
                      std::back_inserter(patterns));
  }
  std::erase(patterns, "");
  return patterns;
}

fs::path full_path(const std::string& path) {
  std::error_code failure;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path), failure);
  return failure ? fs::absolute(path).lexically_normal() : resolved;
}

void refuse_overwriting(const std::vector<Output>& outputs, const std::string& file) {
  const std::optional<Inode> inode = inode_of(file, STDIN_FILENO);
  for (const Output& output : outputs) {
    if (inode && output.inode() == inode) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} would overwrite the input '{}'", output.label(), file));
    }
  }
}

void refuse_overwriting_any(const std::vector<Output>& outputs, const std::string& pattern) {
  if (std::ranges::none_of(outputs,
                           [](const Output& output) { return output.inode().has_value(); })) {
    return;
  }
  for (const io::ListedFile& file :
       io::filesystem_of(pattern).list(io::pattern_of(pattern)).files) {
    refuse_overwriting(outputs, file.path);
  }
}

/// A run that reads its glob again, because it follows it or is restarted, would read itself.
void refuse_matching(const std::vector<Output>& outputs, const std::string& pattern) {
  for (const Output& output : outputs) {
    if (pattern != "-" && output.path != "-" &&
        io::would_be_listed(io::pattern_of(full_path(pattern)), full_path(output.path))) {
      throw Error(ErrorKind::Usage, fmt::format("{} would be read as part of the input '{}'",
                                                output.label(), pattern));
    }
  }
}

bool are_one_file(const Output& one, const Output& other) {
  if (is_special_file(one.path) || is_special_file(other.path)) {
    return false;
  }
  if (one.inode() || other.inode() || one.path == "-" || other.path == "-") {
    return one.inode() == other.inode() && one.inode();
  }
  return full_path(one.path) == full_path(other.path);
}

bool lies_within(const fs::path& folder, const std::string& path) {
  return std::ranges::mismatch(folder, full_path(path)).in1 == folder.end();
}

/// Readers take every file in an output folder for rows, and so would a job that reads it again.
void guard_folder(const JobSpec& spec, const Schema& columns, const std::vector<Output>& others,
                  const std::vector<std::string>& patterns) {
  const io::FolderLayout layout({.path = spec.output, .format = spec.format, .columns = columns},
                                spec.folder);
  if (!io::scheme_of(layout.path()).empty()) {
    return;
  }
  const fs::path folder = full_path(layout.path());
  for (const Output& other : others) {
    if (lies_within(folder, other.path)) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} lies within the --output folder", other.label()), {},
                  "a reader of the folder would take it for rows");
    }
  }
  if (!spec.follow && spec.checkpoint.empty()) {
    return;
  }
  for (const std::string& pattern : patterns) {
    const bool is_local = pattern != "-" && io::scheme_of(pattern).empty();
    if (is_local &&
        (lies_within(folder, pattern) || io::would_be_listed(io::pattern_of(full_path(pattern)),
                                                             full_path(layout.example_path())))) {
      throw Error(ErrorKind::Usage,
                  fmt::format("the files of --output '{}' would be read as part of the input '{}'",
                              spec.output, pattern));
    }
  }
}

/// A folder is made in its parent, unless it is there.
void check_can_fill(const std::string& folder) {
  const bool exists = access(folder.c_str(), F_OK) == 0;
  const fs::path parent = fs::absolute(io::without_last_slashes(folder)).parent_path();
  if (access(exists ? folder.c_str() : parent.c_str(), W_OK) != 0) {
    throw_io_error("write", folder);
  }
}

void check_can_create(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    errno = EISDIR;
    throw_io_error("write", path);
  }
  const bool exists = access(path.c_str(), F_OK) == 0;
  if (access(exists ? path.c_str() : fs::absolute(path).parent_path().c_str(), W_OK) != 0) {
    throw_io_error("write", path);
  }
}

}  // namespace

void guard_outputs(const JobSpec& spec, const driver::Query& query, const Inputs& inputs) {
  const std::vector<Output> outputs = outputs_of(spec);
  guard_urls(spec, input_patterns(spec, query, inputs));
  if (spec.output_is_folder()) {
    guard_folder(spec, query.output(), outputs, input_patterns(spec, query, inputs));
  }
  for (const std::string& pattern : input_patterns(spec, query, inputs)) {
    if (is_url(pattern)) {
      continue;
    }
    refuse_overwriting(outputs, pattern);
    refuse_overwriting_any(outputs, pattern);
    if (spec.follow || !spec.checkpoint.empty()) {
      refuse_matching(outputs, pattern);
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (are_one_file(outputs[j], outputs[i])) {
        throw Error(ErrorKind::Usage, fmt::format("{} and {} are the same file", outputs[j].label(),
                                                  outputs[i].label()));
      }
    }
  }
}

void check_outputs_can_be_created(const JobSpec& spec) {
  if (spec.output_is_folder() && io::scheme_of(spec.output).empty()) {
    check_can_fill(spec.output);
  }
  for (const Output& output : outputs_of(spec)) {
    if (output.path != "-") {
      check_can_create(output.path);
    }
  }
}

}  // namespace tenon::job
