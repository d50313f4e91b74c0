#include "connectors/formats/lines/line_formatter.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "common/names.h"
#include "common/prefetch.h"
#include "common/processor.h"
#include "common/text/convert.h"
#include "connectors/formats/lines/json_rows.h"
#include "connectors/portion.h"

namespace tenon::io {
namespace {

constexpr size_t kBlock = 16;
constexpr size_t kWrittenAhead = 512;
constexpr std::string_view kJsonNull = "null";
/// Of a number, in an estimate.
constexpr size_t kUsualCellBytes = 8;

struct Slot {
  const char* prefix;
  size_t prefix_size;
  Cells cells;
};

char* write_objects(std::span<const Slot> slots, size_t rows, char* end) {
  for (size_t row = 0; row < rows; ++row) {
    prefetch_to_write(end + kWrittenAhead);
    *end++ = '{';
    for (const Slot& slot : slots) {
      const size_t size = slot.prefix_size;
      for (size_t done = 0; done < size; done += kBlock) {
        std::memcpy(end + done, slot.prefix + done, kBlock);
      }
      end = slot.cells.column.is_null(row) ? std::ranges::copy(kJsonNull, end + size).out
                                           : write_cell(slot.cells, row, end + size);
    }
    *end++ = '}';
    *end++ = '\n';
  }
  return end;
}

char* write_records(std::span<const Slot> slots, size_t rows, char delimiter, char* end) {
  for (size_t row = 0; row < rows; ++row) {
    prefetch_to_write(end + kWrittenAhead);
    for (const Slot& slot : slots) {
      end = slot.cells.column.is_null(row) ? end : write_cell(slot.cells, row, end);
      *end++ = delimiter;
    }
    end -= slots.empty() ? 0 : 1;
    *end++ = '\n';
  }
  return end;
}

}  // namespace

LineFormatter::LineFormatter(Schema columns, LineStyle style)
    : columns_(std::move(columns)), style_(style) {
  const std::vector<std::string> keys = json_keys(columns_);
  frame_bytes_ = std::string_view("{}\n").size();
  for (size_t i = 0; i < columns_.size(); ++i) {
    std::string text(i == 0 ? 0 : 1, style_.is_json ? ',' : style_.delimiter);
    text += style_.is_json ? keys[i] : "";
    frame_bytes_ += text.size();
    prefixes_.push_back({text + std::string(kBlock, ' '), text.size()});
  }
}

std::string LineFormatter::header() const {
  if (style_.is_json) {
    return "";
  }
  std::string line;
  for (size_t i = 0; i < columns_.size(); ++i) {
    std::string field((2 * columns_[i].name.size()) + 3, '\0');
    line.append(prefixes_[i].text, 0, prefixes_[i].size);
    line.append(field.data(), write_csv_field(columns_[i].name, style_, field.data()));
  }
  return line + '\n';
}

size_t LineFormatter::estimate(const Batch& batch, size_t begin, size_t count) const {
  size_t bytes = count * frame_bytes_;
  for (const Column& column : batch.columns) {
    bytes += column.offsets != nullptr ? column.offsets[begin + count] - column.offsets[begin]
                                       : count * kUsualCellBytes;
  }
  return bytes;
}

size_t LineFormatter::rows_in(size_t bytes, const Batch& batch, size_t begin, size_t most) const {
  return rows_within(bytes, std::min(batch.rows - begin, most),
                     [&](size_t rows) { return estimate(batch, begin, rows); });
}

void LineFormatter::append(const Batch& batch, TextBuffer& out) const {
  std::vector<Slot> slots;
  slots.reserve(columns_.size());
  size_t most_bytes = (batch.rows * frame_bytes_) + kCellOverrun + kLongestFixedText;
  for (size_t i = 0; i < columns_.size(); ++i) {
    slots.push_back({prefixes_[i].text.data(), prefixes_[i].size,
                     prepare_cells(columns_[i].type, batch.columns[i], batch.rows, style_)});
    most_bytes += slots.back().cells.most_bytes + (batch.rows * kJsonNull.size());
  }
  out.memory.reserve(out.size + most_bytes, out.size);

  char* const start = out.memory.data() + out.size;
  out.size += vectorised([&] {
    return style_.is_json ? write_objects(slots, batch.rows, start) - start
                          : write_records(slots, batch.rows, style_.delimiter, start) - start;
  });
}

}  // namespace tenon::io
