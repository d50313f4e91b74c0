#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "connectors/formats/csv/dialect.h"
#include "connectors/formats/text/chunk.h"

namespace tenon::io {

/// Where a scan stands, at a multiple of 64 bytes.
struct CsvScanState {
  size_t offset = 0;
  size_t count = 1;
  /// Of the index up to the last line end.
  size_t whole_count = 1;
  size_t line_end_count = 0;
  /// All ones inside quotes.
  uint64_t inside = 0;
  /// 1 if the byte before is a separator, or a closing quote.
  uint64_t after_separator = 1;
  uint64_t after_closing = 0;
  bool odd_quotes = false;
};

/// Indexes the separators: every delimiter, CR and LF outside quotes. The index begins with -1, so
/// that field `i` lies between `index[i] + 1` and `index[i + 1]`.
///
/// A quote opens only at the start of a field (after spaces, perhaps); any other is a letter.
class FieldFramer : public Framer {
 public:
  /// Of the whole records that the last scan found.
  virtual std::span<const uint32_t> index() const = 0;
};

/// `path` is for errors.
std::unique_ptr<FieldFramer> make_field_framer(const Dialect& dialect, std::string path);

/// Throws error[limit] at far more fields than a valid record has. One that only has too many is
/// merely malformed.
void check_field_count(size_t fields, std::string_view path);

/// Looks at 64 bytes at a time.
class CsvFramer final : public FieldFramer {
 public:
  CsvFramer(char delimiter, char quote, std::string path)
      : delimiter_(delimiter), quote_(quote), path_(std::move(path)) {}

  size_t scan(std::string_view text, bool ended) override;
  void hand_over(Chunk& chunk) override;
  std::span<const uint32_t> index() const override {
    return {index_.data<uint32_t>(), last_.whole_count};
  }

 private:
  char delimiter_;
  char quote_;
  std::string path_;
  Buffer index_;
  CsvScanState state_;
  /// The state with the last, partial block, which is scanned again when the text grows.
  CsvScanState last_;
  size_t usual_bytes_ = 0;
};

}  // namespace tenon::io
