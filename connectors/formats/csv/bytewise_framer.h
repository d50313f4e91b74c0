#pragma once

#include <cstdint>
#include <vector>

#include "connectors/formats/csv/csv_framer.h"

namespace tenon::io {

/// Makes CsvFramer's index for a dialect with escapes or comments, which that cannot see.
///
/// A comment ends its record with a separator at its mark, or at the spaces before that. The rest
/// of its line then looks like a record, but is the only kind that follows no line end.
class BytewiseFramer final : public FieldFramer {
 public:
  BytewiseFramer(const Dialect& dialect, std::string path)
      : delimiter_(dialect.delimiter),
        quote_(dialect.quote),
        escape_(dialect.escape),
        comment_(dialect.comment),
        path_(std::move(path)) {}

  size_t scan(std::string_view text, bool ended) override;
  void hand_over(Chunk& chunk) override;
  std::span<const uint32_t> index() const override { return {index_.data(), whole_count_}; }

 private:
  enum class Place : uint8_t { FieldStart, Unquoted, Quoted, Escaped, AfterQuote, Comment };

  Place after(std::string_view text);
  Place after_quoted(char c) const;

  char delimiter_;
  char quote_;
  char escape_;
  char comment_;
  std::string path_;
  std::vector<uint32_t> index_ = {UINT32_MAX};
  size_t whole_count_ = 1;
  uint32_t at_ = 0;
  Place place_ = Place::FieldStart;
};

}  // namespace tenon::io
