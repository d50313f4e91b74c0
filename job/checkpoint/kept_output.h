#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "job/inputs/bound_job.h"

/// A restart cuts its files back only where the rows that it cuts will be written again.
namespace tenon::job {

/// How much of each file a run keeps.
struct KeptLengths {
  /// Nothing if the output begins afresh.
  std::optional<uint64_t> output;
  uint64_t rejects = 0;
  uint64_t misses = 0;
};

bool writes_to_file(const JobSpec& spec);
bool is_compressed(const std::string& path);
/// csv, tsv or ndjson, for an output that can be cut after any row; otherwise "".
std::string cuttable_format(const JobSpec& spec);
/// 0 unless `path` is a regular file.
uint64_t length_of(const std::string& path);

/// Whether rows that give output pass only once: they come from a pipe or a consumer group.
bool output_cannot_come_again(BoundJob& job);
/// Whether some rejects do so too, as those of a build side from a pipe.
bool rejects_cannot_come_again(BoundJob& job);

/// Extends each length, which must end a row, over the later whole rows of its file, if those
/// cannot come again.
KeptLengths keep_unrepeatable_rows(BoundJob& job, KeptLengths lengths);
/// Keeps every whole row of every file. Throws error[usage] for an output that holds rows, and
/// whose format cannot be continued.
KeptLengths keep_all_rows(const JobSpec& spec, KeptLengths lengths = {});

}  // namespace tenon::job
