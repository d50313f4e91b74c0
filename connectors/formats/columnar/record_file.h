#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "common/arrow/owned.h"
#include "connectors/filesystems/local/raw_input.h"

namespace tenon::io {

/// One Parquet or Arrow file, as record batches of bounded size. Damage is thrown as any
/// std::exception, and worded by the caller.
class RecordFile {
 public:
  virtual ~RecordFile() = default;

  /// Of every column before `select`, and of the selected ones after it.
  virtual arrow_c::Owned<ArrowSchema> schema() const = 0;

  /// Call once, before `next`. `columns` ascend. Moves on by at most `skip` rows, as far as that is
  /// cheaper than reading them, and returns how many.
  virtual uint64_t select(const std::vector<int>& columns, uint64_t skip, size_t threads) = 0;

  /// Null at the end.
  virtual arrow_c::SharedArray next() = 0;

  /// The share that has been read, from 0 to 1.
  virtual double progress() const = 0;
};

std::unique_ptr<RecordFile> open_parquet_file(const std::shared_ptr<RawInput>& input);
/// Takes both the file format and the stream format.
std::unique_ptr<RecordFile> open_ipc_file(const std::shared_ptr<RawInput>& input);

}  // namespace tenon::io
