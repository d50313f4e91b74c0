#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/options.h"
#include "connectors/bytes/text_stream.h"
#include "connectors/warnings.h"

namespace tenon::io {

/// The texts that stand for NULL, if any are given.
struct NullTexts {
  std::vector<std::string> texts;

  explicit operator bool() const { return !texts.empty(); }
  bool has(std::string_view text) const { return std::ranges::contains(texts, text); }
};

/// What `WITH (...)` says about files. Whatever it leaves out is detected.
struct TextOptions {
  std::vector<std::string> paths;
  /// All of `paths`, as one text.
  std::string path;
  /// A name in the registry of formats; empty to go by the file's name or its content.
  std::string format;
  std::string op_column;

  std::optional<bool> hive_partitioning;
  bool hive_types_autocast = true;
  Schema hive_types;
  /// The name of the column that holds each row's path, unless it is empty.
  std::string filename;
  bool union_by_name = false;

  /// All columns, in place of inference; and what is given of some inferred ones.
  Schema columns;
  Schema types;
  std::vector<std::string> names;
  bool all_varchar = false;
  /// DuckDB's.
  static constexpr size_t kUsualSample = 20'480;
  size_t sample_size = kUsualSample;

  GivenEncoding encoding;
  std::optional<char> delimiter;
  /// These three are 0 for none. Without `escape`, a quote inside quotes is doubled.
  char quote = '"';
  char escape = 0;
  char comment = 0;
  std::optional<bool> header;
  std::optional<size_t> skip;
  std::optional<bool> trim;
  std::optional<bool> keep_empty_rows;
  std::optional<bool> quoted_nulls;
  bool null_padding = false;
  NullTexts null;
  std::optional<char> decimal;
  std::string date_format;
  std::string timestamp_format;
  /// Whether a BLOB is in hex digits, as PostgreSQL writes it.
  std::optional<bool> hex_blobs;

  /// Shared by all that read these files.
  std::shared_ptr<Warnings> warnings = std::make_shared<Warnings>();
};

/// Throws error[usage] for an unknown option or a value that it does not take.
TextOptions parse_text_options(const std::string& relation, const Options& options,
                               const TypeOptions& types = {});

}  // namespace tenon::io
