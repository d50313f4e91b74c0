#include "connectors/files/columnar/file_scan.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

/// The batch in hand, those read ahead, and each before its conversion.
constexpr size_t kBatchCopies = 6;

class RowsOrigin final : public runtime::Origin {
 public:
  RowsOrigin(std::string source, ScanPosition first)
      : source_(std::move(source)), first_(std::move(first)) {}

  runtime::Place place_of(size_t row) const override {
    return {.source = source_, .position = fmt::format("row {}", first_.current.rows + row + 1)};
  }

  std::string position_before(size_t row) const override {
    ScanPosition position = first_;
    position.current.rows += row;
    return position.encode();
  }

 private:
  std::string source_;
  ScanPosition first_;
};

}  // namespace

FileScan::FileScan(ColumnarFiles files, ReadRequest request, std::optional<OpenRecords> first)
    : files_(std::move(files)),
      request_(std::move(request)),
      portion_{reading_account(request_.host, files_.relation),
               request_.host.thresholds.batch_bytes, kBatchCopies},
      agenda_(files_, request_),
      file_(std::move(first)) {
  request_.follow &= files_.pipe == nullptr;
  if (!request_.follow) {
    enter_next_file();
  }
}

bool FileScan::enter_next_file() {
  std::optional<Agenda::Item> item = agenda_.take();
  if (!item) {
    return false;
  }
  listed_ = std::move(item->file);
  current() =
      item->begun.value_or(FileProgress{.path = listed_->path, .size = listed_->status.size});
  bytes_ = file_ ? file_->bytes : files_.bytes_of(*listed_);
  if (item->begun && bytes_.file->status().identity != listed_->status.identity) {
    throw_rewritten(listed_->path);
  }
  current() = {listed_->path, fingerprint_of(bytes_),  bytes_.size, current().rows,
               false,         listed_->status.modified};
  return true;
}

void FileScan::leave_file() {
  agenda_.put_back(listed_->status, current());
  agenda_.position().keep_current();
  array_.reset();
  decoder_.reset();
  file_.reset();
  listed_.reset();
  bytes_ = {};
  ++files_left_behind_;
}

void FileScan::skip_known_files() {
  while (listed_ || enter_next_file()) {
    current().is_done = true;
    leave_file();
  }
}

void FileScan::interrupt() const {
  if (files_.pipe) {
    files_.pipe->interrupt();
  }
}

void FileScan::start_file() {
  files_.reading(bytes_, [this] {
    decoder_.emplace(file_->columns, request_, files_.options, files_.relation, bytes_.name());
    const uint64_t skipped = file_->records->select({.columns = decoder_->selection(),
                                                     .skip = current().rows,
                                                     .threads = request_.threads,
                                                     .rows = request_.host.thresholds.scan_rows,
                                                     .batch = portion_});
    rows_to_skip_ = current().rows - skipped;
    decoder_->bind(*file_->records->schema());
  });
}

/// A file that was cut and written again may have given an end that was not its own.
void FileScan::check_file_unchanged() {
  if (fingerprint_of(bytes_) != current().fingerprint) {
    throw_rewritten(bytes_.name());
  }
}

/// Passes over the groups whose statistics show that the query needs none of their rows.
void FileScan::skip_groups() {
  // Statistics that no value of the type could have say nothing.
  const auto is_outside = [&](const RowGroup& group, std::span<const ColumnBounds> bounds) {
    try {
      return decoder_->is_outside(group.extremes, bounds);
    } catch (const Error& error) {
      return error.kind() == ErrorKind::Input ? false : throw;
    }
  };
  const std::vector<ColumnBounds> bounds =
      request_.bounds && rows_to_skip_ == 0 ? request_.bounds() : std::vector<ColumnBounds>();
  while (const auto group = bounds.empty() ? std::nullopt : file_->records->next_group()) {
    if (!is_outside(*group, bounds)) {
      return;
    }
    file_->records->skip_group();
    current().rows += group->rows;
  }
}

void FileScan::read_array() {
  if (!file_) {
    file_ = files_.open(bytes_);
  }
  if (!decoder_) {
    start_file();
  }
  array_.reset();
  array_ = files_.reading(bytes_, [this] {
    skip_groups();
    return file_->records->next();
  });
  if (array_) {
    array_row_ = std::min<uint64_t>(rows_to_skip_, array_->length);
    rows_to_skip_ -= array_row_;
    return;
  }
  check_file_unchanged();
  current().is_done = true;
  leave_file();
}

/// A followed file may be half written. It is tried again when it changes.
void FileScan::put_off(const Error& error) {
  const bool is_fresh = listed_->status.is_fresh();
  const bool lacks_a_column = file_ && !decoder_;
  if (!request_.follow || lacks_a_column || (file_ && !is_fresh) ||
      error.kind() == ErrorKind::Limit) {
    throw Error(error);
  }
  if (!is_fresh) {
    files_.options.warnings->add("unreadable", listed_->path, [&] {
      return error.message() + "; it will be tried again when it changes";
    });
  }
  leave_file();
}

/// Makes `array_` one that has a row left, if there is any.
bool FileScan::fill() {
  while (!array_ || std::cmp_equal(array_row_, array_->length)) {
    try {
      if (!listed_ && !enter_next_file()) {
        return false;
      }
      read_array();
    } catch (const Error& error) {
      put_off(error);
    }
  }
  return true;
}

runtime::Event FileScan::decode_next() {
  while (true) {
    const size_t count = std::min<size_t>(window_, array_->length - array_row_);
    try {
      if (std::optional<runtime::Event> event = try_decode(count)) {
        return std::move(*event);
      }
    } catch (const Error& error) {
      if (count > 1) {
        window_ = count / 2;
      } else if (error.kind() == ErrorKind::Limit) {
        throw;
      } else {
        return {.kind = runtime::EventKind::Malformed, .fault = error.message()};
      }
    }
  }
}

/// Nothing if the rows are far too large for one batch. Either way it fits the window to them.
std::optional<runtime::Event> FileScan::try_decode(size_t count) {
  runtime::Event event = decoder_->decode(array_, array_row_, count);
  const size_t rows = event.batch.rows;
  const size_t row_bytes = (value_bytes(event.batch, 0, rows) / rows) + 1;
  const size_t fitting = std::max<size_t>(portion_.bytes() / row_bytes, 1);
  window_ = std::min(fitting, std::max(window_, 2 * rows));
  return rows > 2 * fitting ? std::nullopt : std::optional(std::move(event));
}

std::optional<FileScan::Step> FileScan::next() {
  const AccountScope scope(portion_.account);
  if (!fill()) {
    return std::nullopt;
  }
  runtime::Event event = decode_next();
  event.origin = std::make_shared<RowsOrigin>(bytes_.name(), agenda_.position());
  const size_t rows = event.kind == runtime::EventKind::Rows ? event.batch.rows : 1;
  array_row_ += rows;
  current().rows += rows;
  const auto passed = static_cast<double>(files_left_behind_);
  return Step{
      std::move(event), agenda_.position(),
      (passed + file_->records->progress()) / (passed + 1 + static_cast<double>(agenda_.left()))};
}

}  // namespace tenon::io
