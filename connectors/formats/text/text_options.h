#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "common/options.h"
#include "connectors/bytes/text_stream.h"

namespace tenon::io {

/// What `WITH (...)` says about a file. Whatever it leaves out is detected.
struct TextOptions {
  std::string path;
  /// `csv`, `tsv`, `ndjson`, `json`, `parquet` or `arrow`; empty to go by the name or the content.
  std::string format;
  std::string op_column;
  Encoding encoding = Encoding::Undecided;
  std::optional<char> delimiter;
  /// 0 if nothing is quoted.
  char quote = '"';
  std::optional<bool> header;
  std::optional<size_t> skip;
  std::optional<bool> trim;
  std::optional<bool> keep_empty_rows;
  std::optional<bool> quoted_nulls;
  std::optional<std::string> null;
  std::optional<char> decimal;
  std::string date_format;
  std::string timestamp_format;
};

/// Throws error[usage] for an unknown option or a value that it does not take.
TextOptions parse_text_options(const std::string& relation, const Options& options);

/// The format that the extension of `path` stands for, or empty.
std::string format_of_path(std::string_view path);

/// How many bytes `columnar_format_of` needs.
inline constexpr size_t kMagicBytes = 8;

/// `parquet` or `arrow` if a file that begins with `start` is one, or else empty.
std::string columnar_format_of(std::string_view start);

}  // namespace tenon::io
