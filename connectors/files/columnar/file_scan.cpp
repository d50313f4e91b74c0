#include "connectors/files/columnar/file_scan.h"

#include <algorithm>
#include <bit>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"

namespace tenon::io {
namespace {

/// The batch in hand, those read ahead, and each before its conversion.
constexpr size_t kBatchCopies = 6;

class RowsOrigin final : public runtime::Origin {
 public:
  RowsOrigin(std::string source, ScanPosition first) : source_(std::move(source)), first_(first) {}

  runtime::Place place_of(size_t row) const override {
    return {.source = source_, .position = fmt::format("row {}", first_.row + row + 1)};
  }

  std::string position_before(size_t row) const override {
    return ScanPosition{first_.file, first_.row + row, first_.fingerprint}.encode();
  }

 private:
  std::string source_;
  ScanPosition first_;
};

}  // namespace

std::string ScanPosition::encode() const {
  return fmt::format("{} {} {}", file, row, fingerprint);
}

FileScan::FileScan(ColumnarFiles files, ReadRequest request, std::optional<OpenRecords> first)
    : files_(std::move(files)),
      request_(std::move(request)),
      portion_{reading_account(request_.host, files_.relation),
               request_.host.thresholds.batch_bytes, kBatchCopies},
      file_(std::move(first)) {
  if (file_) {
    bytes_ = file_->bytes;
  } else if (request_.position) {
    resume(*request_.position);
  } else {
    enter_file(0);
  }
}

void FileScan::resume(const std::string& position) {
  ScanPosition saved;
  std::istringstream fields(position);
  const bool is_whole = static_cast<bool>(fields >> saved.file >> saved.row >> saved.fingerprint);
  for (size_t index = 0; index <= saved.file && index < files_.list.size(); ++index) {
    enter_file(index);
  }
  if (!is_whole || saved.file != position_.file || saved.fingerprint != position_.fingerprint) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("{}{} was replaced or changed since the checkpoint", bytes_.name(),
                            saved.file > 0 ? " or a file before it" : ""));
  }
  position_ = saved;
}

void FileScan::enter_file(size_t index) {
  bytes_ = files_.bytes_of(index);
  fingerprint_ = fingerprint_of(bytes_);
  position_ = {index, 0, std::rotl(position_.fingerprint, 1) ^ fingerprint_};
}

void FileScan::interrupt() const {
  if (files_.pipe) {
    files_.pipe->interrupt();
  }
}

void FileScan::start_file() {
  if (!file_) {
    file_ = files_.open(bytes_);
  }
  files_.reading(bytes_, [this] {
    decoder_.emplace(file_->columns, request_, files_.op_column, files_.relation);
    const uint64_t skipped = file_->records->select({.columns = decoder_->selection(),
                                                     .skip = position_.row,
                                                     .threads = request_.threads,
                                                     .rows = request_.host.thresholds.scan_rows,
                                                     .batch = portion_});
    rows_to_skip_ = position_.row - skipped;
    decoder_->bind(*file_->records->schema());
  });
}

/// A file that was cut and written again may have given an end that was not its own.
void FileScan::check_file_unchanged() const {
  if (fingerprint_of(bytes_) != fingerprint_) {
    throw_rewritten(bytes_.name());
  }
}

/// Makes `array_` one that has a row left, if there is any.
bool FileScan::fill() {
  while (!array_ || std::cmp_equal(array_row_, array_->length)) {
    if (!decoder_) {
      start_file();
    }
    array_.reset();
    array_ = files_.reading(bytes_, [this] { return file_->records->next(); });
    if (array_) {
      array_row_ = std::min<uint64_t>(rows_to_skip_, array_->length);
      rows_to_skip_ -= array_row_;
      continue;
    }
    check_file_unchanged();
    if (position_.file + 1 == files_.list.size()) {
      return false;
    }
    decoder_.reset();
    file_.reset();
    enter_file(position_.file + 1);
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
  event.origin = std::make_shared<RowsOrigin>(bytes_.name(), position_);
  const size_t rows = event.kind == runtime::EventKind::Rows ? event.batch.rows : 1;
  array_row_ += rows;
  position_.row += rows;
  const double files_read = static_cast<double>(position_.file) + file_->records->progress();
  return Step{std::move(event), position_, files_read / static_cast<double>(files_.list.size())};
}

}  // namespace tenon::io
