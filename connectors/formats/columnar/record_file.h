#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/arrow/owned.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/filesystems/filesystem.h"
#include "connectors/filesystems/local/pipe.h"
#include "connectors/portion.h"

namespace tenon::io {

/// The bytes of one columnar file: either a file, or a pipe.
struct RecordBytes {
  std::shared_ptr<const ReadableFile> file;
  /// Of the file, when it was opened.
  uint64_t size = 0;
  std::shared_ptr<Pipe> pipe;

  const std::string& name() const { return file ? file->name() : pipe->name(); }
};

struct Selection {
  /// They ascend.
  std::vector<int> columns;
  /// Rows that need not be given.
  uint64_t skip = 0;
  size_t threads = 1;
  /// Of one batch. All that the reader holds counts in the portion's account.
  size_t rows = 0;
  Portion batch;
};

/// Rows that lie together in a file, and what the file says of them.
struct RowGroup {
  uint64_t rows = 0;
  /// Two rows of the selected columns: the least and the greatest values, or NULL if not known.
  arrow_c::SharedArray extremes;
};

/// One columnar file, as record batches of bounded size. Damage is thrown as any std::exception,
/// and worded by the caller.
class RecordFile {
 public:
  virtual ~RecordFile() = default;

  /// Of every column before `select`, and of the selected ones after it.
  virtual arrow_c::Owned<ArrowSchema> schema() const = 0;

  /// If the file says how many it has.
  virtual std::optional<uint64_t> rows() const { return std::nullopt; }
  /// Call once, before `next`. Skips as far as that is cheaper than reading, and returns how far.
  virtual uint64_t select(const Selection& selection) = 0;

  /// The group that `next` would begin, unless it is within one, or the file has none.
  virtual std::optional<RowGroup> next_group() { return std::nullopt; }
  /// Passes over that group.
  virtual void skip_group() {}

  /// Null at the end.
  virtual arrow_c::SharedArray next() = 0;

  /// The share that has been read, from 0 to 1.
  virtual double progress() const = 0;
};

/// A header may well begin with the letters of `magic`, but it goes on with text.
inline bool has_magic(std::string_view start, std::string_view magic) {
  return eat(start, magic) && !start.empty() && static_cast<uint8_t>(start[0]) < ' ' &&
         !is_space(start[0]);
}

}  // namespace tenon::io
