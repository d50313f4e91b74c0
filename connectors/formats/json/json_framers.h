#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/formats/text/chunk.h"

namespace tenon::io {

/// One record on each line, so that a broken one harms no other. It makes no index.
class LineFramer final : public Framer {
 public:
  size_t scan(std::string_view text, bool ended) override;
  void hand_over(Chunk& /*chunk*/) override { scanned_ = whole_ = 0; }

 private:
  size_t scanned_ = 0;
  size_t whole_ = 0;
};

/// Records that may span lines: the elements of an array, or objects one after another. The index
/// holds where each begins and ends.
///
/// An array's closing bracket is never part of a chunk, so a reader that resumes anywhere still
/// sees whether it is there.
class ValueFramer final : public Framer {
 public:
  /// `path` is for errors.
  ValueFramer(bool array, std::string path) : array_(array), path_(std::move(path)) {}

  size_t scan(std::string_view text, bool ended) override;
  void hand_over(Chunk& chunk) override;

 private:
  void scan_between(char c);
  void scan_inside(std::string_view text);
  void end_record(size_t end);

  bool array_;
  std::string path_;
  std::vector<uint32_t> index_;
  size_t at_ = 0;
  /// Of the record that is under way.
  std::optional<size_t> begin_;
  size_t depth_ = 0;
  bool in_string_ = false;
  /// Whether the last thing seen was the array's `]`.
  bool closed_ = false;
  /// Whether the last record of the file was cut short, which is then its own fault.
  bool ended_inside_ = false;
};

/// Walks the records of a chunk that either framer made.
class JsonRecords {
 public:
  JsonRecords(const Chunk& chunk, size_t begin);

  /// Nothing at the end. Blank lines are passed over.
  std::optional<RecordSpan> next();
  /// Up to `count` of them.
  void append_next(size_t count, std::vector<RecordSpan>& spans);

 private:
  std::string_view text_;
  std::span<const uint32_t> index_;
  bool indexed_;
  size_t at_;
  /// Whether lines may end with something other than LF.
  bool has_carriage_return_;
};

}  // namespace tenon::io
