#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/arena.h"
#include "connectors/formats/text/text_options.h"

namespace tenon::io {

/// How one CSV file is written.
struct Dialect {
  char delimiter = ',';
  /// As in TextOptions.
  char quote = '"';
  char escape = 0;
  char comment = 0;
  /// Spaces around a field are padding.
  bool trim = false;
  /// Every field is quoted, so quotes do not tell the empty string from NULL.
  bool quoted_nulls = false;
  /// Rows may end in empty fields that belong to no column.
  bool trailing_delimiter = false;
  /// A row without any value is a row of NULLs.
  bool keep_empty_rows = false;
  /// The fields that a short row lacks are NULL.
  bool null_padding = false;
  NullTexts null;

  /// One for each field, all different.
  std::vector<std::string> names;
  /// 0 if there is no header.
  size_t header_line = 0;
  size_t preamble_size = 0;

  /// What the options say of quotes and comments.
  static Dialect plain(const TextOptions& options, char delimiter) {
    return {.delimiter = delimiter,
            .quote = options.quote,
            .escape = options.escape,
            .comment = options.comment};
  }
};

struct Cell {
  std::string_view text;
  bool quoted = false;
};

/// The value of the field `raw`; nothing if it opens a quote and does not end by closing it. The
/// text points into `raw` or `arena`.
std::optional<Cell> read_cell(std::string_view raw, const Dialect& dialect, Arena& arena);

/// In a column of text an empty cell may be the empty string; in others it is always NULL.
bool is_null(const Cell& cell, const Dialect& dialect, bool text_column);

/// The index of the field that holds `column`: by its name in any letter case, or else by its
/// letters and digits alone (`User ID` for `user_id`), if just one field has those.
class NameIndex {
 public:
  explicit NameIndex(const std::vector<std::string>& names);
  std::optional<size_t> find(std::string_view column) const;

 private:
  std::unordered_map<std::string, size_t> exact_;
  std::unordered_map<std::string, std::optional<size_t>> loose_;
};

}  // namespace tenon::io
