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
  /// A name in the registry of formats; empty to go by the file's name or its content.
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

}  // namespace tenon::io
