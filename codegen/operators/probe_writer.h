#pragma once

#include <optional>

#include "codegen/operators/kernel_writer.h"

/// The two kernels of a probe. `find` leads each tuple to the first row of its key, and on to its
/// match where there can be only one. Otherwise `emit` walks the rows.
namespace tenon::codegen {

struct ProbeShape {
  const plan::Join& join;
  runtime::Access access;
  std::optional<uint64_t> max_fan_out;
  bool outgrows_cache = false;
  bool is_on_disk = false;

  /// Messages read the keys from Call::values, and so does the cache of a side on disk.
  bool shows_keys() const { return join.diagnosed || max_fan_out || is_on_disk; }
};

bool stops_at_first_match(const plan::Join& join);
bool needs_emit(const plan::Join& join, runtime::Access access);

void write_find(KernelWriter& kernel, const ProbeShape& shape);
void write_emit(KernelWriter& kernel, const ProbeShape& shape);

/// Sets ProbeScratch::heads to the first row of each tuple's key.
void write_key_lookup(KernelWriter& kernel, const ProbeShape& shape);

/// Its part for a hash index.
void write_hash_lookup(KernelWriter& kernel, const ProbeShape& shape);

/// Turns each head into the nearest version that passes ON.
void write_version_search(KernelWriter& kernel, const ProbeShape& shape);

/// Whether the row that has been entered passes the residuals for `tuple`.
Val test_residuals(KernelWriter& kernel, const ProbeShape& shape, Val tuple);

/// In a join that is diagnosed: gives a tuple this verdict if `condition` holds and it has none
/// yet.
void judge(KernelWriter& kernel, const ProbeShape& shape, Val tuple, Val condition,
           runtime::Verdict verdict);

}  // namespace tenon::codegen
