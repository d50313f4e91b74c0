#include "connectors/formats/table/table_sink.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <utf8proc.h>

#include "common/names.h"
#include "common/text/convert.h"
#include "connectors/portion.h"

namespace tenon::io {
namespace {

/// Rows are held until there are this many, to learn how wide the columns must be. That shows in
/// the output, so neither number is a threshold.
constexpr size_t kMostHeldRows = 1000;
constexpr size_t kMostHeldBytes = size_t{4} << 20;
/// A wider value is shown whole, and pushes the rest of its own line aside.
constexpr size_t kWidestColumn = 200;

constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kDim = "\x1b[2m";
constexpr std::string_view kPlain = "\x1b[0m";

/// The columns of a terminal that valid UTF-8 takes.
size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code);
    width += size > 0 ? utf8proc_charwidth(code) : 1;
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
  return width;
}

struct Cell {
  explicit Cell(std::string_view raw, std::string_view escape = {})
      : text(printable(raw)), width(display_width(text)), colour(escape) {}

  std::string text;
  size_t width;
  std::string_view colour;
};

using Line = std::vector<Cell>;

bool wants_colour(const WritableFile& file) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return file.is_terminal() && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

/// An aligned table. When later rows need wider columns, it ends, and a wider one begins.
class TableSink final : public Sink {
 public:
  TableSink(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request)
      : bytes_(std::move(bytes)),
        columns_(request.columns),
        has_colour_(wants_colour(bytes_->file())),
        widths_(columns_.size()),
        reserved_(writing_account(request.host)) {
    for (const Field& column : columns_) {
      names_.emplace_back(column.name, kBold);
      types_.emplace_back(short_name(column.type), kDim);
    }
    widen(widths_, names_);
    widen(widths_, types_);
  }

  void write(const Batch& batch) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      Line& line = held_.emplace_back();
      for (size_t i = 0; i < columns_.size(); ++i) {
        const std::optional<Datum> value = batch.columns[i].datum_at(row);
        line.push_back(value ? Cell(format_value(columns_[i].type, *value)) : Cell("NULL", kDim));
        held_bytes_ += sizeof(Cell) + line.back().text.size();
      }
      reserved_.resize(held_bytes_);
      ++rows_;
      if (held_.size() >= kMostHeldRows || held_bytes_ >= kMostHeldBytes) {
        print_held();
      }
    }
  }

  void flush() override {
    if (!held_.empty()) {
      print_held();
    }
    bytes_->flush();
  }

  uint64_t sync() override {
    flush();
    return bytes_->sync();
  }

  bool can_resume() const override { return false; }

  void finish() override {
    print_held();
    print_rule("└", "┴", "┘");
    bytes_->write(fmt::format("{} {}\n", rows_, rows_ == 1 ? "row" : "rows"));
    bytes_->finish();
  }

 private:
  /// A nested type's full name would make its column wider than its values.
  static std::string short_name(const Type& type) {
    const std::string name = type.id == TypeId::TimestampTz ? "TIMESTAMPTZ" : type.name();
    return lower_ascii(type.nested && name.ends_with(')') ? name.substr(0, name.find('(')) : name);
  }

  static void widen(std::vector<size_t>& widths, const Line& line) {
    for (size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(line[i].width, kWidestColumn));
    }
  }

  void print_held() {
    std::vector<size_t> widths = widths_;
    for (const Line& line : held_) {
      widen(widths, line);
    }
    if (!has_heading_ || widths != widths_) {
      if (std::exchange(has_heading_, true)) {
        print_rule("└", "┴", "┘");
      }
      widths_ = std::move(widths);
      print_rule("┌", "┬", "┐");
      print_line(names_);
      print_line(types_);
      print_rule("├", "┼", "┤");
    }
    for (const Line& line : held_) {
      print_line(line);
    }
    held_.clear();
    held_bytes_ = 0;
    reserved_.resize(0);
  }

  void print_rule(std::string_view left, std::string_view middle, std::string_view right) {
    std::string text(left);
    for (size_t i = 0; i < widths_.size(); ++i) {
      text += fmt::format("{}{:─<{}}", i == 0 ? "" : middle, "", widths_[i] + 2);
    }
    bytes_->write(text.append(right) + '\n');
  }

  void print_line(const Line& line) {
    std::string text;
    for (size_t i = 0; i < line.size(); ++i) {
      const Cell& cell = line[i];
      const size_t padding = widths_[i] - std::min(widths_[i], cell.width);
      const size_t before = columns_[i].type.is_numeric() ? padding : 0;
      text.append("│ ").append(before, ' ');
      if (has_colour_ && !cell.colour.empty()) {
        text.append(cell.colour).append(cell.text).append(kPlain);
      } else {
        text += cell.text;
      }
      text.append(padding - before + 1, ' ');
    }
    bytes_->write(text + "│\n");
  }

  std::unique_ptr<ByteWriter> bytes_;
  Schema columns_;
  bool has_colour_;
  Line names_;
  Line types_;
  std::vector<size_t> widths_;
  Reservation reserved_;
  bool has_heading_ = false;
  std::vector<Line> held_;
  size_t held_bytes_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_table_sink(std::unique_ptr<ByteWriter> bytes,
                                      const WriteRequest& request) {
  return std::make_unique<TableSink>(std::move(bytes), request);
}

}  // namespace tenon::io
