#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/column.h"
#include "connectors/formats/text/field_parser.h"
#include "connectors/formats/text/position.h"
#include "runtime/events/source.h"

/// Text is read in two steps. One thread at a time cuts it into chunks of whole records; any
/// number of threads turn chunks into columns. A format supplies both steps through a Layout.
namespace tenon::io {

/// Whole records of one file. A line feed follows the text, and Buffer::kSlack bytes are readable.
struct Chunk {
  Buffer bytes;
  size_t size = 0;
  /// Offsets that the framer noted, for the decoder of the same format.
  Buffer index_bytes;
  size_t index_size = 0;
  /// How many of a CSV index's separators are a CR or an LF.
  size_t line_end_count = 0;
  /// Some quote does more than enclose a whole field, or there may be comments.
  bool odd_quotes = false;
  /// It is the first part of a record whose file was truncated before the rest came.
  bool cut_short = false;

  Mark start;
  Marks other_files;
  /// The share of the history that ends with this chunk.
  double progress = 0;
  /// Text for a further chunk has been read already.
  bool is_followed = false;

  std::string_view text() const { return {bytes.data(), size}; }
  std::span<const uint32_t> index() const { return {index_bytes.data<uint32_t>(), index_size}; }
};

/// Offsets in a chunk.
struct RecordSpan {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct Fault {
  size_t row = 0;
  std::string message;
};

/// A run of records as columns. A record with a fault has a row too, whose values mean nothing.
struct Decoded {
  Batch batch;
  std::vector<runtime::Op> ops;
  std::vector<RecordSpan> records;
  /// In order, at most one for a row.
  std::vector<Fault> faults;
  /// Of JSON with declared columns: the wanted ones whose key no record has.
  std::optional<std::vector<std::string>> absent;
  /// Where the next run begins.
  size_t end = 0;
};

/// A run ends early at these bounds, so that its size does not depend on how odd the text is.
struct RunBounds {
  /// For a run of so many columns, in this thread's account.
  RunBounds(const Target& target, size_t columns);

  size_t rows;
  size_t faults;
};

/// Finds where records end.
class Framer {
 public:
  virtual ~Framer() = default;

  /// How many bytes of `text` are whole records. `text` begins with a record, and only grows from
  /// call to call; the framer goes on from where it was. If `ended`, no more will come.
  virtual size_t scan(std::string_view text, bool ended) = 0;

  /// Gives `chunk` the index of its text, and starts afresh.
  virtual void hand_over(Chunk& chunk) = 0;
};

/// May be used by several threads at once.
class Decoder {
 public:
  virtual ~Decoder() = default;
  /// The records from offset `begin` on: all of them, or at least one.
  virtual Decoded decode(const Chunk& chunk, size_t begin) const = 0;
};

/// The first text of a file, from which its Layout is detected.
struct Sample {
  std::string_view text;
  /// The file has no more.
  bool ended = false;
  /// More may be long in coming, so what can be decided now should be.
  bool paused = false;
  std::string_view path;
  const TextOptions& options;
  /// Null if the columns are to be inferred.
  const Schema* declared = nullptr;
};

/// The offset after the first `lines` lines; nothing if they have not all come yet.
std::optional<size_t> after_lines(const Sample& sample, size_t lines);

/// The format of one file, and all that was detected about it.
class Layout {
 public:
  virtual ~Layout() = default;

  /// How many bytes stand before the first record: titles and the header.
  virtual size_t preamble_size() const = 0;
  /// 0 if it has none.
  virtual char delimiter() const { return 0; }
  /// Whether a record is complete only with its line end.
  virtual bool needs_line_end() const = 0;

  virtual std::unique_ptr<Framer> make_framer() const = 0;
  /// Adds the columns that the preamble names, and the records of `chunk` if there is one.
  virtual void survey(const Chunk* chunk, Survey& survey) const = 0;
  virtual std::unique_ptr<Decoder> make_decoder(Target target) const = 0;
  virtual std::string describe() const = 0;

  /// Whether a file that begins with `sample`, and takes the place of this one, goes on without a
  /// header of its own.
  virtual bool continues_with(const Sample& /*sample*/) const { return false; }
};

}  // namespace tenon::io
