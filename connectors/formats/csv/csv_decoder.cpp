#include "connectors/formats/csv/csv_decoder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/csv/csv_rows.h"
#include "connectors/uneven_files.h"

namespace tenon::io {
namespace {

struct ColumnPlan {
  size_t column;
  size_t field;
  FieldParser parser;
};

/// What all runs of one file share.
struct FilePlan {
  Dialect dialect;
  Target target;
  std::vector<ColumnPlan> columns;
  /// Wanted columns that this file lacks.
  std::vector<size_t> absent;
  std::optional<size_t> op_field;
  /// The separators of a row of empty fields, which stands in for a malformed record.
  std::vector<uint32_t> empty_row;
};

/// Decodes one run of records.
class Run {
 public:
  Run(const FilePlan& plan, const Chunk& chunk, size_t begin)
      : plan_(plan),
        dialect_(plan.dialect),
        chunk_(chunk),
        text_(chunk.bytes.data()),
        rows_(chunk, begin, plan.dialect) {}

  Decoded decode() && {
    const RunBounds most(plan_.target, plan_.columns.size());
    const size_t expected = std::min(rows_.most_left(), most.rows + kBlockRows);
    std::vector<ColumnBuilder> builders;
    for (const ColumnPlan& column : plan_.columns) {
      builders.emplace_back(column.parser.type().storage()).reserve(expected);
    }
    decoded_.records.reserve(expected);
    while (decoded_.records.size() < most.rows && decoded_.faults.size() < most.faults &&
           gather_block()) {
      for (size_t i = 0; i < builders.size(); ++i) {
        convert(plan_.columns[i], builders[i]);
      }
      convert_ops();
      arena_.clear();
    }
    std::ranges::sort(decoded_.faults, {}, &Fault::row);
    decoded_.end = rows_.next() ? rows_.span().begin : chunk_.size;
    warn_of_empty_rows();
    decoded_.batch.rows = decoded_.records.size();
    decoded_.batch.columns.resize(plan_.target.columns.size());
    for (size_t i = 0; i < builders.size(); ++i) {
      decoded_.batch.columns[plan_.columns[i].column] = builders[i].finish();
    }
    for (const size_t column : plan_.absent) {
      decoded_.batch.columns[column] =
          repeated(Value(plan_.target.columns[column].type), decoded_.batch.rows);
    }
    return std::move(decoded_);
  }

 private:
  void warn_of_empty_rows() const {
    const TextOptions& options = plan_.target.options;
    const std::optional<size_t> offset = rows_.first_empty_row();
    if (!offset || options.keep_empty_rows) {
      return;
    }
    options.warnings->add("empty row", chunk_.start.path, [&] {
      return fmt::format(
          "{}, line {}: rows without any value are passed over; say WITH (keep_empty_rows = true) "
          "to read them as NULLs, or false to pass them over in silence",
          printable(chunk_.start.path),
          chunk_.start.line + count_line_ends(chunk_.text().substr(0, *offset)));
    });
  }

  /// The separators of a short record, with empty fields after its own.
  FieldRow padded_row() {
    const uint32_t* const own = rows_.row().separators;
    std::vector<uint32_t>& padded = padded_.emplace_back(dialect_.names.size() + 1);
    std::iota(std::copy_n(own, rows_.count(), padded.begin()), padded.end(), own[rows_.count()]);
    return {padded.data()};
  }

  bool is_padding(size_t row, size_t field) const {
    return !padded_.empty() && block_[row].separators[field] + 1 > spans_[row].end;
  }

  /// False if no record is left.
  bool gather_block() {
    first_row_ = decoded_.records.size();
    faulty_.fill(false);
    roomy_ = true;
    padded_.clear();
    std::array<RecordSpan, kBlockRows>& spans = spans_;
    size_t size = rows_.take_regular(block_, spans.data());
    for (; size < kBlockRows && rows_.next(); ++size) {
      block_[size] = rows_.row();
      spans[size] = rows_.span();
      if (!rows_.fits() || (chunk_.odd_quotes && broken_field())) [[unlikely]] {
        fail(size, shape_complaint());
        block_[size] = {plan_.empty_row.data()};
        roomy_ = false;
      } else if (rows_.count() < dialect_.names.size()) {
        block_[size] = padded_row();
        roomy_ = false;
      }
    }
    if (size == 0) {
      return false;
    }
    size_ = size;
    decoded_.records.insert(decoded_.records.end(), spans.begin(), spans.begin() + size);
    roomy_ = roomy_ && spans[0].begin >= FieldBlock::kLookBehind;
    valid_utf8_ = is_utf8({text_ + spans[0].begin, spans[size - 1].end - spans[0].begin});
    return true;
  }

  /// Columns that are not wanted count too, since an open quote swallows the rows that follow.
  std::optional<size_t> broken_field() {
    for (size_t field = 0; field < rows_.count(); ++field) {
      if (!read_cell(rows_.row().field(text_, field), dialect_, arena_)) {
        return field;
      }
    }
    return std::nullopt;
  }

  /// The option that may make sense of a malformed record, or else empty.
  std::string_view likely_cure(std::string_view record, bool has_open_quote) const {
    if (dialect_.comment == 0 && trimmed(record).starts_with('#')) {
      return "; if it is a comment, say WITH (comment = '#')";
    }
    if (dialect_.comment == 0 && record.starts_with("```")) {
      return "; to pass over the fences of Markdown, say WITH (comment = '`')";
    }
    if (dialect_.escape == 0 && record.contains(std::string{'\\', dialect_.quote})) {
      return R"(; if a backslash escapes quotes, say WITH (escape = '\'))";
    }
    if (has_open_quote) {
      return "; if quotes mean nothing in this file, say WITH (quote = '')";
    }
    return rows_.count() < dialect_.names.size()
               ? "; if its last fields are NULL, say WITH (null_padding = true)"
               : "";
  }

  std::string shape_complaint() {
    const size_t width = dialect_.names.size();
    const auto [begin, end] = rows_.span();
    const std::string_view record(text_ + begin, end - begin);
    if (const auto field = broken_field(); field && *field < width) {
      return fmt::format("column \"{}\": {} opens a quote, and does not end by closing it{}",
                         printable(dialect_.names[*field]),
                         excerpt(rows_.row().field(text_, *field)), likely_cure(record, true));
    }
    return fmt::format("{} has {} field{}, not {}, with the delimiter '{}'{}", excerpt(record),
                       rows_.count(), rows_.count() == 1 ? "" : "s", width,
                       printable({&dialect_.delimiter, 1}), likely_cure(record, false));
  }

  void fail(size_t row, std::string message) {
    if (!std::exchange(faulty_[row], true)) {
      decoded_.faults.push_back({first_row_ + row, std::move(message)});
    }
  }

  void convert(const ColumnPlan& column, ColumnBuilder& out) {
    if (column.parser.type().id == TypeId::Varchar && valid_utf8_) {
      convert_text(column.field, out);
      return;
    }
    const auto convert_with = [&](const auto& reader) {
      convert_plain(column, reader, out);
      return true;
    };
    if (!with_plain_reader(column.parser, column.parser.plain_mark(), convert_with)) {
      for (size_t row = 0; row < size_; ++row) {
        out.append_datum(parse(column, row));
      }
    }
  }

  /// Nothing for NULL, and for a fault.
  std::optional<Datum> parse(const ColumnPlan& column, size_t row) {
    const Cell cell = cell_at(row, column.field);
    const TypeId type = column.parser.type().id;
    if (faulty_[row] || is_padding(row, column.field) ||
        is_null(cell, dialect_,
                type == TypeId::Varchar || type == TypeId::LooseJson || type == TypeId::Blob)) {
      return std::nullopt;
    }
    const std::optional<Datum> value = column.parser.parse(cell.text, arena_);
    if (!value) {
      fail(row, column.parser.complaint(cell.text, column.column));
    }
    return value;
  }

  Cell cell_at(size_t row, size_t field) {
    return faulty_[row] ? Cell{}
                        : read_cell(block_[row].field(text_, field), dialect_, arena_).value();
  }

  template <typename Reader>
  void convert_plain(const ColumnPlan& column, Reader read, ColumnBuilder& out) {
    using Value = Reader::Value;
    auto* const values = reinterpret_cast<Value*>(out.extend(size_));
    const FieldBlock block{text_, {block_.data(), size_}, column.field, roomy_};
    const char quote = dialect_.quote;
    RowBits left = read_by_vectors(block, read, values);
    for (size_t row = 0; dialect_.null && row < size_; ++row) {
      left[row / 64] |= static_cast<uint64_t>(dialect_.null.has(block[row])) << (row % 64);
    }
    uint8_t* valid = nullptr;
    for_each_row(left, size_, [&](size_t row) {
      std::string_view raw = block[row];
      if (raw.size() > 2 && raw.front() == quote && raw.back() == quote && quote != 0) {
        raw = raw.substr(1, raw.size() - 2);
      }
      if (!raw.empty() && read(raw, values[row]) && !dialect_.null.has(raw)) [[likely]] {
        return;
      }
      const std::optional<Datum> value = raw.empty() ? std::nullopt : parse(column, row);
      values[row] = value.value_or(Datum{}).template as<Value>();
      if (!value) {
        valid = valid != nullptr ? valid : out.validity_of_last(size_);
        valid[row] = 0;
      }
    });
  }

  void convert_text(size_t field, ColumnBuilder& out) {
    std::array<std::string_view, kBlockRows> values;
    std::array<uint8_t, kBlockRows> valid;
    const bool simple = !chunk_.odd_quotes && !dialect_.trim && !dialect_.null &&
                        !dialect_.quoted_nulls && dialect_.quote != 0;
    const char quote = dialect_.quote;
    // Empty, but followed by slack, as `append_texts` needs.
    const std::string_view nothing = chunk_.text().substr(0, 0);
    size_t bytes = 0;
    uint8_t all_valid = 1;
    const FieldBlock block{text_, {block_.data(), size_}, field};
    for (size_t row = 0; row < block.rows.size(); ++row) {
      std::string_view value = block[row];
      if (value.empty()) {
        value = nothing;
        valid[row] = dialect_.null && !dialect_.null.has("") && !is_padding(row, field) ? 1 : 0;
      } else if (simple) {
        const size_t quotes = value.front() == quote ? 1 : 0;
        value = {value.data() + quotes, value.size() - (2 * quotes)};
        valid[row] = 1;
      } else {
        const Cell cell = cell_at(row, field);
        valid[row] = is_null(cell, dialect_, true) ? 0 : 1;
        value = valid[row] == 0 || cell.text.empty() ? nothing : cell.text;
      }
      values[row] = value;
      bytes += value.size();
      all_valid &= valid[row];
    }
    append_texts({values.data(), size_}, bytes, out);
    if (all_valid == 0) {
      std::memcpy(out.validity_of_last(size_), valid.data(), size_);
    }
  }

  void convert_ops() {
    for (size_t row = 0; plan_.op_field && row < size_; ++row) {
      const Cell cell = cell_at(row, *plan_.op_field);
      const auto op = is_null(cell, dialect_, false) ? runtime::Op::Insert
                                                     : runtime::parse_op(trimmed(cell.text));
      if (!op) {
        fail(row, bad_op_complaint(plan_.target, cell.text));
      }
      decoded_.ops.push_back(op.value_or(runtime::Op::Insert));
    }
  }

  const FilePlan& plan_;
  const Dialect& dialect_;
  const Chunk& chunk_;
  const char* text_;
  CsvRows rows_;
  Decoded decoded_;
  Arena arena_;

  size_t first_row_ = 0;
  size_t size_ = 0;
  bool valid_utf8_ = true;
  bool roomy_ = false;
  std::array<FieldRow, kBlockRows> block_;
  std::array<RecordSpan, kBlockRows> spans_;
  std::vector<std::vector<uint32_t>> padded_;
  std::array<bool, kBlockRows> faulty_{};
};

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(Dialect dialect, Target wanted) : plan_{std::move(dialect), std::move(wanted)} {
    const Target& target = plan_.target;
    const NameIndex names(plan_.dialect.names);
    const auto field_of = [&](const std::string& name) {
      if (const auto field = names.find(name)) {
        return *field;
      }
      throw Error(ErrorKind::Input,
                  fmt::format("{} has no column \"{}\"", printable(target.path), printable(name)));
    };
    for (size_t i = 0; i < target.columns.size(); ++i) {
      if (target.wanted[i] && target.options.union_by_name && !names.find(target.columns[i].name)) {
        plan_.absent.push_back(i);
      } else if (target.wanted[i]) {
        plan_.columns.push_back({i, field_of(target.columns[i].name),
                                 FieldParser(target.columns[i].type, target, target.spellings[i])});
      }
    }
    if (!target.options.op_column.empty()) {
      plan_.op_field = field_of(target.options.op_column);
    }
    if (target.inferred) {
      warn_of_other_columns(names);
    }
    plan_.empty_row.resize(plan_.dialect.names.size() + 1);
    std::iota(plan_.empty_row.begin(), plan_.empty_row.end(), UINT32_MAX);
  }

  Decoded decode(const Chunk& chunk, size_t begin) const override {
    return Run(plan_, chunk, begin).decode();
  }

 private:
  void warn_of_other_columns(const NameIndex& index) const {
    const Target& target = plan_.target;
    std::vector<std::string> others = plan_.dialect.names;
    const auto strike = [&](const std::string& name) {
      if (const std::optional<size_t> field = index.find(name)) {
        others[*field].clear();
      }
    };
    for (const Field& column : target.columns) {
      strike(column.name);
    }
    strike(target.options.op_column);
    for (size_t field = 0; field < others.size(); ++field) {
      // A delimiter at the end of the header makes a column without a name.
      if (!others[field].empty() && others[field] != fmt::format("column{}", field)) {
        warn_of_later_column(*target.options.warnings, target.path, others[field]);
      }
    }
  }

  FilePlan plan_;
};

}  // namespace

std::unique_ptr<Decoder> make_csv_decoder(Dialect dialect, Target target) {
  return std::make_unique<CsvDecoder>(std::move(dialect), std::move(target));
}

}  // namespace tenon::io
