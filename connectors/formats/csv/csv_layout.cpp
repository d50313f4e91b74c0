#include "connectors/formats/csv/csv_layout.h"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/formats/csv/csv_decoder.h"
#include "connectors/formats/csv/csv_framer.h"
#include "connectors/formats/csv/csv_rows.h"
#include "connectors/formats/csv/sample_table.h"
#include "connectors/formats/csv/sniffer.h"

namespace tenon::io {
namespace {

class CsvLayout final : public Layout {
 public:
  CsvLayout(Dialect dialect, std::string_view path) : dialect_(std::move(dialect)), path_(path) {}

  size_t preamble_size() const override { return dialect_.preamble_size; }
  char delimiter() const override { return dialect_.delimiter; }
  bool needs_line_end() const override { return true; }

  std::unique_ptr<Framer> make_framer() const override {
    return make_field_framer(dialect_, path_);
  }

  std::unique_ptr<Decoder> make_decoder(Target target) const override {
    return make_csv_decoder(dialect_, std::move(target));
  }

  void survey(const Chunk* chunk, Survey& survey) const override {
    survey.delimiter = dialect_.delimiter;
    std::vector<std::pair<size_t, Shape*>> fields;
    if (survey.takes_names()) {
      for (const std::string& name : dialect_.names) {
        fields.emplace_back(fields.size(), survey.column(name));
      }
    } else {
      const NameIndex names(dialect_.names);
      for (const auto& [name, shape] : survey.columns()) {
        if (const auto field = names.find(name)) {
          fields.emplace_back(*field, shape.get());
        }
      }
    }
    if (chunk != nullptr) {
      survey_rows(*chunk, fields, survey);
    }
  }

  std::string describe() const override {
    const std::string delimiter =
        dialect_.delimiter == '\t' ? "tab" : excerpt({&dialect_.delimiter, 1});
    return fmt::format("csv, delimiter {}, {}{}", delimiter,
                       dialect_.header_line == 0
                           ? "no header"
                           : fmt::format("header on line {}", dialect_.header_line),
                       dialect_.trim ? ", padded fields" : "");
  }

  bool continues_with(const Sample& sample) const override {
    const SampleTable table = SampleTable::split(sample, 0, dialect_.delimiter);
    const NameIndex names(dialect_.names);
    const auto is_name = [&](const SampleCell& cell) { return names.find(cell.text).has_value(); };
    return dialect_.header_line > 0 && !table.rows.empty() &&
           table.rows[0].width() == dialect_.names.size() &&
           std::ranges::none_of(table.rows, [&](const SampleRow& row) {
             return 2 * std::ranges::count_if(row.cells, is_name) >= std::ssize(row.cells);
           });
  }

 private:
  void survey_rows(const Chunk& chunk, const std::vector<std::pair<size_t, Shape*>>& fields,
                   Survey& survey) const {
    Arena arena;
    for (CsvRows rows(chunk, 0, dialect_); rows.next(); arena.clear()) {
      ++survey.rows;
      if (!rows.fits()) {
        continue;
      }
      for (const auto& [field, shape] : fields) {
        if (shape->is_text() || field >= rows.count()) {
          continue;
        }
        const auto cell = read_cell(rows.row().field(chunk.bytes.data(), field), dialect_, arena);
        if (cell && !is_null(*cell, dialect_, false)) {
          shape->see_field(cell->text, survey.options());
        }
      }
    }
  }

  Dialect dialect_;
  std::string path_;
};

}  // namespace

std::shared_ptr<const Layout> sniff_csv(const Sample& sample, char usual_delimiter) {
  std::optional<Dialect> dialect = sniff_dialect(sample, usual_delimiter);
  return dialect ? std::make_shared<CsvLayout>(std::move(*dialect), sample.path) : nullptr;
}

}  // namespace tenon::io
