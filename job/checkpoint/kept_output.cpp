#include "job/checkpoint/kept_output.h"

#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>

#include "common/names.h"
#include "connectors/output.h"
#include "job/files/files.h"

namespace tenon::job {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20;

/// The end of the last whole row after `begin`. In CSV and TSV a line break between quotes ends no
/// row. Any field with a quote is quoted and doubles it, so counting quotes is enough.
uint64_t end_of_whole_rows(const std::string& path, uint64_t begin, bool has_quoted_lines) {
  if (length_of(path) <= begin) {
    return begin;
  }
  File file(path, O_RDONLY);
  file.seek(begin);
  std::string piece(kPieceBytes, '\0');
  uint64_t offset = begin;
  uint64_t end = begin;
  bool is_quoted = false;
  while (const size_t count = file.read(piece)) {
    for (const char byte : std::string_view(piece).substr(0, count)) {
      ++offset;
      if (byte == '"' && has_quoted_lines) {
        is_quoted = !is_quoted;
      } else if (byte == '\n' && !is_quoted) {
        end = offset;
      }
    }
  }
  return end;
}

}  // namespace

bool writes_to_file(const JobSpec& spec) {
  return !spec.output_is_stdout() && !spec.output_is_url() && !spec.output_is_folder() &&
         !is_special_file(spec.output);
}

bool is_compressed(const std::string& path) {
  const std::string name = lower_ascii(path);
  return name.ends_with(".gz") || name.ends_with(".zst");
}

std::string cuttable_format(const JobSpec& spec) {
  if (is_compressed(spec.output)) {
    return {};
  }
  const std::string format = io::output_format({.path = spec.output, .format = spec.format});
  if (format.empty()) {
    return "csv";
  }
  return format == "csv" || format == "tsv" || format == "ndjson" ? format : "";
}

uint64_t length_of(const std::string& path) {
  std::error_code missing;
  const uintmax_t length = std::filesystem::file_size(path, missing);
  return missing || is_special_file(path) ? 0 : length;
}

bool output_cannot_come_again(BoundJob& job) {
  for (const runtime::Port& port : job.query.ports()) {
    const bound::Relation& relation = job.query.bound().relations[port.relation];
    if (port.kind != runtime::Port::Kind::Build && job.inputs.is_piped(relation)) {
      return true;
    }
  }
  return job.inputs.driving_is_shared(job.query);
}

bool rejects_cannot_come_again(BoundJob& job) {
  for (const runtime::Port& port : job.query.ports()) {
    const bound::Relation& relation = job.query.bound().relations[port.relation];
    const auto option = relation.options.find("rejects");
    const bool rejects = option != relation.options.end() &&
                         (same_name(option->second, "true") || option->second == "1");
    if (rejects && !port.history_only && job.inputs.is_piped(relation)) {
      return true;
    }
  }
  return output_cannot_come_again(job);
}

KeptLengths keep_unrepeatable_rows(BoundJob& job, KeptLengths lengths) {
  if (output_cannot_come_again(job)) {
    return keep_all_rows(job.spec, lengths);
  }
  if (rejects_cannot_come_again(job)) {
    lengths.rejects = end_of_whole_rows(job.spec.rejects, lengths.rejects, false);
  }
  return lengths;
}

KeptLengths keep_all_rows(const JobSpec& spec, KeptLengths lengths) {
  if (writes_to_file(spec) && length_of(spec.output) > 0) {
    const std::string format = cuttable_format(spec);
    if (format.empty()) {
      throw Error(ErrorKind::Usage,
                  fmt::format("'{}' holds rows that cannot come again, and its format cannot be "
                              "continued",
                              spec.output),
                  {}, "name another file, or write plain csv, tsv or ndjson");
    }
    lengths.output = end_of_whole_rows(spec.output, lengths.output.value_or(0), format != "ndjson");
  }
  lengths.rejects = end_of_whole_rows(spec.rejects, lengths.rejects, false);
  lengths.misses = end_of_whole_rows(spec.misses, lengths.misses, false);
  return lengths;
}

}  // namespace tenon::job
