#include "connectors/formats/csv/sniffer.h"

#include <algorithm>
#include <exception>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/csv/sample_table.h"
#include "connectors/uneven_files.h"

namespace tenon::io {
namespace {

constexpr size_t kMostTitleRows = 32;

/// One way to read the sample.
struct Guess {
  const SampleTable* table = nullptr;
  /// The header, or the first row of data.
  size_t first = 0;
  bool header = true;
  /// A later row that may as well be the header.
  std::optional<size_t> rival;

  const SampleRow& row() const { return table->rows[first]; }
  std::span<const SampleRow> data() const {
    return std::span(table->rows).subspan(first + (header ? 1 : 0));
  }
  auto merit() const {
    return std::tuple(row().width() > 1, table->regularity(first), table->typed_share(),
                      row().width());
  }
};

/// The delimiter of a line such as `sep=;`, which may be quoted, or padded with more of them.
std::optional<char> announced_delimiter(std::string_view line) {
  eat(line, "\"");
  if (line.size() < 5 || !same_name(line.substr(0, 4), "sep=")) {
    return std::nullopt;
  }
  const char delimiter = line[4];
  const bool alone = line.find_first_not_of(std::string{delimiter, '"', ' '}, 4) == line.npos;
  const bool usable = std::ispunct(static_cast<uint8_t>(delimiter)) != 0 || delimiter == '\t';
  return alone && usable && delimiter != '"' ? std::optional(delimiter) : std::nullopt;
}

class Sniffer {
 public:
  Sniffer(const Sample& sample, char usual_delimiter)
      : sample_(sample), options_(sample.options), usual_delimiter_(usual_delimiter) {}

  std::optional<Dialect> sniff() {
    if (!pass_leading_lines()) {
      return std::nullopt;
    }
    split_tables();
    if (tables_.empty()) {
      return sample_.ended ? std::optional(empty_dialect()) : std::nullopt;
    }
    const std::optional<Guess> guess = goes_by_names() ? by_names() : by_looks();
    return guess ? std::optional(dialect_of(*guess)) : std::nullopt;
  }

 private:
  /// With the option `names`, those of the header count for nothing.
  bool goes_by_names() const { return sample_.declared != nullptr && options_.names.empty(); }

  /// Passes the lines of `skip`, and Excel's `sep=;`.
  bool pass_leading_lines() {
    const std::string_view text = sample_.text;
    const std::string_view first = text.substr(0, text.find_first_of("\r\n"));
    size_t lines = options_.skip.value_or(0);
    delimiter_ = options_.delimiter;
    if (first.starts_with(std::string_view("\0\0\0\0", 4))) {
      throw Error(ErrorKind::Input,
                  fmt::format("{} begins with NUL bytes", printable(sample_.path)), {},
                  "a log that is truncated must be opened for appending, with >> and not >");
    }
    if (first.contains('\0')) {
      throw Error(ErrorKind::Input, fmt::format("{} is not a text file", printable(sample_.path)),
                  {}, "tenon reads CSV, JSON, Parquet and Arrow, and text in gzip or zstd");
    }
    if (const std::optional<char> announced = announced_delimiter(first)) {
      delimiter_ = delimiter_.value_or(*announced);
      lines = std::max<size_t>(lines, 1);
    }
    const std::optional<size_t> begin = after_lines(sample_, lines);
    begin_ = begin.value_or(0);
    return begin.has_value();
  }

  void split_tables() {
    std::string candidates(1, delimiter_.value_or(usual_delimiter_));
    for (const char c : std::string_view(delimiter_ ? "" : ",;\t|")) {
      if (c != usual_delimiter_ && c != options_.quote && c != options_.comment &&
          sample_.text.contains(c)) {
        candidates += c;
      }
    }
    std::exception_ptr too_wide;
    for (const char delimiter : candidates) {
      try {
        tables_.push_back(SampleTable::split(sample_, begin_, delimiter));
      } catch (const Error&) {
        too_wide = std::current_exception();
      }
    }
    if (too_wide && std::ranges::all_of(tables_, [](auto& t) { return t.usual_width() == 1; })) {
      std::rethrow_exception(too_wide);
    }
    // Where the likeliest delimiter finds nothing but itself, `,,,` is not one cell of another.
    if (!tables_.empty() && tables_.front().rows.empty() && !too_wide) {
      tables_.clear();
    }
    std::erase_if(tables_, [](const SampleTable& table) { return table.rows.empty(); });
  }

  size_t rows_to_search(const SampleTable& table) const {
    return options_.skip ? 1 : std::min(table.rows.size(), kMostTitleRows);
  }

  /// Finds where the table starts under one delimiter. Rows are taken for titles only above a row
  /// of words that has more cells than any of them, and only if something else speaks for it too.
  Guess start_of(const SampleTable& table) const {
    const size_t width = options_.null_padding ? table.widest() : table.usual_width();
    Guess guess{.table = &table};
    size_t most_filled = 0;
    for (size_t i = 0; i < rows_to_search(table); ++i) {
      const SampleRow& row = table.rows[i];
      const bool may_head = i > 0 && row.width() == width && (row.is_words() || most_filled == 0);
      if (may_head && row.filled > most_filled) {
        const bool narrow_titles = table.rows[i - 1].width() == 1 && width > 2;
        if (most_filled == 0 || row.after_blank || table.heads_typed_column(i) ||
            (most_filled == 1 && narrow_titles)) {
          guess.first = i;
        } else if (most_filled == 1 && !table.rows[0].cells[0].text.empty()) {
          guess.rival = i;
        }
        break;
      }
      if (may_head && row.after_blank && !table.heads_typed_column(0) &&
          table.heads_typed_column(i) && table.rows[0].width() == width && row.filled == width) {
        guess.rival = i;
        break;
      }
      const bool remark = row.is_comment() && (row.width() != width || row.filled == 1);
      most_filled = std::max(most_filled, remark && width > 1 ? 0 : row.filled);
    }
    guess.header =
        options_.header.value_or(guess.row().is_words() || table.heads_typed_column(guess.first));
    return guess;
  }

  Guess best_guess() const {
    std::vector<Guess> guesses;
    guesses.reserve(tables_.size());
    for (const SampleTable& table : tables_) {
      guesses.push_back(start_of(table));
    }
    std::ranges::stable_sort(guesses, std::greater{}, &Guess::merit);
    const Guess& best = guesses[0];
    if (guesses.size() > 1 && best.row().width() > 1 && best.merit() == guesses[1].merit() &&
        best.table->delimiter != '\t' && guesses[1].table->delimiter != '\t') {
      fail(best.row(),
           fmt::format("the delimiter is ambiguous: both '{}' and '{}' give {} columns",
                       best.table->delimiter, guesses[1].table->delimiter, best.row().width()),
           fmt::format("name it: WITH (delimiter = '{}')", guesses[1].table->delimiter));
    }
    if (best.row().width() == 1) {
      // No delimiter shows in the first row: any that shows below a title is the one in question.
      const auto rival = std::ranges::find_if(guesses, [](auto& g) { return g.rival.has_value(); });
      return rival != guesses.end() ? *rival : start_of(tables_.front());
    }
    const bool tab_ties = guesses.size() > 1 && best.merit() == guesses[1].merit() &&
                          guesses[1].table->delimiter == '\t';
    return tab_ties ? guesses[1] : best;
  }

  /// Whether more text would add little: the last rows already look like a table.
  bool has_enough(const Guess& guess) const {
    const auto& rows = guess.table->rows;
    constexpr size_t kPlenty = 8;
    return sample_.ended || rows.size() >= kPlenty ||
           (!guess.data().empty() && rows.back().width() == guess.row().width()) ||
           (!sample_.paused && (rows.size() > 1 || sample_.text.size() > limits::kRecordBytes));
  }

  std::optional<Guess> by_looks() const {
    const Guess guess = best_guess();
    if (!has_enough(guess)) {
      return std::nullopt;
    }
    if (guess.rival) {
      const size_t line = line_of(guess.table->rows[*guess.rival]);
      fail(guess.row(),
           fmt::format("the header is ambiguous: it may be this line or line {}", line),
           fmt::format("say how many lines stand above it: WITH (skip = {}) or WITH (skip = {})",
                       line_of(guess.row()) - 1, line - 1));
    }
    return guess;
  }

  std::vector<std::string> missing_from(const SampleRow& row) const {
    const NameIndex names(row.width() <= limits::kColumns ? row.names()
                                                          : std::vector<std::string>{});
    std::vector<std::string> missing;
    for (const Field& column : *sample_.declared) {
      if (!names.find(column.name)) {
        missing.push_back(column.name);
      }
    }
    if (!options_.op_column.empty() && !names.find(options_.op_column)) {
      missing.push_back(options_.op_column);
    }
    return missing;
  }

  /// The header is the first row that has the declared names. Without one, fields go by position.
  std::optional<Guess> by_names() const {
    std::optional<Guess> nearest;
    size_t fewest_missing = sample_.declared->size() + (options_.op_column.empty() ? 0 : 1);
    for (const SampleTable& table : tables_) {
      for (size_t i = 0; options_.header != false && i < rows_to_search(table); ++i) {
        const Guess guess{.table = &table, .first = i};
        const size_t missing = names_missing(guess.row());
        if (missing < fewest_missing ||
            (nearest && missing == fewest_missing && nearest->table != &table &&
             guess.merit() > nearest->merit())) {
          nearest = guess;
          fewest_missing = missing;
        }
        if (missing == 0) {
          break;
        }
      }
    }
    if (nearest && fewest_missing == 0) {
      // Rows of data above the names are no titles, and must not be passed over.
      const std::optional<Guess> bare = nearest->first > 0 ? by_position() : std::nullopt;
      return bare && bare->row().begin < nearest->row().begin && fits_types(bare->row()) ? bare
                                                                                         : nearest;
    }
    if (nearest && options_.union_by_name) {
      return nearest;
    }
    if (const std::optional<Guess> bare = nearest ? std::nullopt : by_position()) {
      return bare;
    }
    const Guess guess = nearest ? *nearest : best_guess();
    if (!has_enough(guess) && !(nearest && 2 * fewest_missing <= sample_.declared->size())) {
      return std::nullopt;
    }
    fail_for_names(guess.row());
  }

  /// A column's name that is made up for an empty cell does not make a header of a row of data.
  size_t names_missing(const SampleRow& row) const {
    const size_t missing = missing_from(row).size();
    const size_t all = sample_.declared->size() + (options_.op_column.empty() ? 0 : 1);
    return all - missing <= row.width() - row.filled && missing > 0 && !row.is_words() ? all
                                                                                       : missing;
  }

  std::optional<Guess> by_position() const {
    const Schema& columns = *sample_.declared;
    std::optional<Guess> best;
    for (const SampleTable& table : tables_) {
      const Guess guess{.table = &table, .first = start_of(table).first, .header = false};
      const SampleRow& row = guess.row();
      const bool is_data = options_.header
                               ? !*options_.header
                               : !row.is_words() && !table.heads_typed_column(guess.first);
      const bool fits =
          row.width() == columns.size() || (options_.null_padding && row.width() < columns.size());
      if (is_data && fits && (!best || guess.merit() > best->merit())) {
        best = guess;
      }
    }
    return best;
  }

  /// Whether the cells are typed just where the declared columns are.
  bool fits_types(const SampleRow& row) const {
    return std::ranges::equal(row.cells, *sample_.declared, [](auto& cell, const Field& column) {
      return cell.text.empty() || cell.null || cell.typed == (column.type.id != TypeId::Varchar);
    });
  }

  [[noreturn]] void fail_for_names(const SampleRow& row) const {
    check_width(row);
    if (options_.header == false) {
      fail(row,
           fmt::format("the row has {} fields, but {} columns are declared", row.width(),
                       sample_.declared->size()),
           "without a header, declare every column in order; or name the delimiter");
    }
    constexpr size_t kMostShown = 12;
    const std::string missing = missing_from(row).front();
    std::vector<std::string> names = row.names();
    const std::string nearest = suggest_name(missing, names);
    names.resize(std::min(names.size(), kMostShown));
    std::ranges::transform(names, names.begin(), excerpt);
    fail(row,
         fmt::format("the header has no column \"{}\"; it has {}{}", printable(missing),
                     fmt::join(names, ", "), row.width() > kMostShown ? ", ..." : ""),
         !nearest.empty()
             ? nearest
             : fmt::format("if this is not the header, say WITH (header = false) or WITH (skip = "
                           "N); if it is split wrongly, WITH (delimiter = '...'); {}",
                           kUnionHint));
  }

  Dialect empty_dialect() const {
    return {.delimiter = delimiter_.value_or(usual_delimiter_),
            .preamble_size = sample_.text.size()};
  }

  Dialect dialect_of(const Guess& guess) const {
    const SampleRow& row = guess.row();
    check_width(row);
    check_quotes(std::span(guess.table->rows).first(guess.first + (guess.header ? 1 : 0)));
    Dialect dialect{.delimiter = guess.table->delimiter,
                    .quote = options_.quote,
                    .escape = options_.escape,
                    .comment = options_.comment,
                    .trim = options_.trim.value_or(is_padded(guess)),
                    .quoted_nulls = options_.quoted_nulls.value_or(quotes_everything(guess)),
                    .null_padding = options_.null_padding,
                    .null = options_.null,
                    .names = names_of(guess),
                    .header_line = guess.header ? line_of(row) : 0,
                    .preamble_size = guess.header ? row.end : row.begin};
    const auto is_blank_from = [&](size_t field) {
      return std::ranges::all_of(guess.data(), [&](const SampleRow& data) {
        return std::all_of(data.cells.begin() + std::min(field, data.width()), data.cells.end(),
                           [](const SampleCell& cell) { return cell.text.empty(); });
      });
    };
    size_t width = dialect.names.size();
    while (guess.header && !goes_by_names() && row.cells[width - 1].text.empty() &&
           is_blank_from(width - 1)) {
      --width;
    }
    dialect.names.resize(width);
    rename(row, dialect.names);
    warn_of_doubts(guess);
    dialect.trailing_delimiter =
        width < row.width() || (guess.table->usual_width() > width && is_blank_from(width));
    // With one column, an empty line is the only way to write NULL.
    dialect.keep_empty_rows = options_.keep_empty_rows.value_or(row.width() == 1);
    return dialect;
  }

  std::vector<std::string> names_of(const Guess& guess) const {
    if (guess.header) {
      return guess.row().names();
    }
    std::vector<std::string> names;
    size_t width = options_.null_padding ? guess.table->widest() : guess.row().width();
    width = goes_by_names() ? sample_.declared->size() : width;
    for (size_t i = 0; i < width; ++i) {
      // DuckDB pads the numbers to one length.
      const size_t digits = std::to_string(width - 1).size();
      names.push_back(goes_by_names() ? (*sample_.declared)[i].name
                                      : fmt::format("column{:0{}}", i, digits));
    }
    return names;
  }

  void rename(const SampleRow& row, std::vector<std::string>& names) const {
    const std::vector<std::string>& given = options_.names;
    const bool is_short = names.size() < given.size() && !options_.null_padding;
    if (is_short || (!options_.columns.empty() && names.size() > given.size())) {
      fail(row, fmt::format("the row has {} fields, but {} are named", names.size(), given.size()),
           "name every column in order; or name the delimiter");
    }
    if (given != names && std::ranges::is_permutation(given, names)) {
      warn("order", row,
           "the columns are named in another order than the header's, and are taken by position");
    }
    names.resize(std::max(names.size(), given.size()));
    std::ranges::copy(given, names.begin());
    names = distinct_names(names);
  }

  void warn_of_doubts(const Guess& guess) const {
    // Where no names were given, a wrong guess loses a row or adds one.
    const bool is_plain =
        guess.row().is_words() && !guess.table->may_be_data_with_gaps(guess.first);
    if (!options_.header && !is_plain && !goes_by_names() &&
        (guess.header || options_.names.empty())) {
      warn("header", guess.row(),
           fmt::format("this line is taken for {}; say WITH (header = true) or "
                       "WITH (header = false) to settle it",
                       guess.header ? "the header, although it looks like data"
                                    : "data, not for a header"));
    }
    for (const SampleRow& row : options_.null ? std::span<const SampleRow>() : guess.data()) {
      if (std::ranges::any_of(row.cells, &SampleCell::null)) {
        warn("null", row, R"(\N is read as text; if it means NULL, say WITH (null = '\N'))");
      }
    }
  }

  void warn(std::string_view kind, const SampleRow& row, std::string_view doubt) const {
    options_.warnings->add(kind, sample_.path, [&] {
      return fmt::format("{}, line {}: {}", printable(sample_.path), line_of(row), doubt);
    });
  }

  /// Whether a space follows every delimiter, or precedes every line end, in the header and below.
  static bool is_padded(const Guess& guess) {
    const auto rows = std::span(guess.table->rows).subspan(guess.first);
    const auto after_delimiters = [](const SampleRow& row) {
      return std::all_of(row.cells.begin() + 1, row.cells.end(), [](const SampleCell& cell) {
        return cell.space_before || cell.quoted || cell.text.empty();
      });
    };
    const auto at_end = [](const SampleRow& row) { return row.cells.back().space_after; };
    return (guess.row().width() > 1 && guess.row().cells[1].space_before &&
            std::ranges::all_of(rows, after_delimiters)) ||
           (rows.size() > 1 && std::ranges::all_of(rows, at_end));
  }

  static bool quotes_everything(const Guess& guess) {
    const auto all_quoted = [](const SampleRow& row) {
      return std::ranges::all_of(row.cells, &SampleCell::quoted);
    };
    return std::ranges::all_of(guess.data(), all_quoted) &&
           !std::ranges::all_of(guess.data(), &SampleRow::is_words);
  }

  void check_width(const SampleRow& row) const {
    if (row.width() > limits::kColumns) {
      throw Error(ErrorKind::Limit,
                  fmt::format("{} has {} columns; the limit is {}", printable(sample_.path),
                              row.width(), limits::kColumns));
    }
  }

  void check_quotes(std::span<const SampleRow> preamble) const {
    for (const SampleRow& row : preamble) {
      if (std::ranges::any_of(row.cells, &SampleCell::runaway)) {
        fail(row, "a quote is opened, and not closed at the end of its field",
             R"(if quotes mean nothing in this file, say WITH (quote = ''); if a backslash )"
             R"(escapes them, WITH (escape = '\'))");
      }
    }
  }

  size_t line_of(const SampleRow& row) const {
    return 1 + count_line_ends(sample_.text.substr(0, row.begin));
  }

  [[noreturn]] void fail(const SampleRow& row, std::string_view problem, std::string cure) const {
    throw Error(ErrorKind::Input,
                fmt::format("{}, line {}: {}", printable(sample_.path), line_of(row), problem), {},
                std::move(cure));
  }

  const Sample& sample_;
  const TextOptions& options_;
  char usual_delimiter_;
  std::optional<char> delimiter_;
  size_t begin_ = 0;
  std::vector<SampleTable> tables_;
};

}  // namespace

std::optional<Dialect> sniff_dialect(const Sample& sample, char usual_delimiter) {
  return Sniffer(sample, usual_delimiter).sniff();
}

}  // namespace tenon::io
