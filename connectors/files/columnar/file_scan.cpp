#include "connectors/files/columnar/file_scan.h"

#include <algorithm>
#include <bit>
#include <new>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io {
namespace {

/// Runs `action`, and names the file in whatever it throws about the file's contents.
template <typename Action>
auto reading(const RawInput& input, bool is_parquet, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Io) {
      throw;
    }
    throw Error(error.kind(), fmt::format("{}: {}", input.name(), error.message()), {},
                error.hint());
  } catch (const std::bad_alloc&) {
    throw Error(ErrorKind::Limit,
                fmt::format("{}: reading it takes more memory than there is", input.name()));
  } catch (const std::exception& failure) {
    const std::string_view reason = failure.what();
    throw Error(ErrorKind::Input, fmt::format("{} cannot be read as {}: {}", input.name(),
                                              is_parquet ? "Parquet" : "Arrow IPC",
                                              printable(reason.substr(0, reason.find('\n')))));
  }
}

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

OpenFile open_columnar_file(std::shared_ptr<RawInput> input, bool is_parquet) {
  OpenFile file{.input = std::move(input)};
  reading(*file.input, is_parquet, [&] {
    file.records = is_parquet ? open_parquet_file(file.input) : open_ipc_file(file.input);
    file.columns = arrow_c::import_schema(*file.records->schema());
  });
  return file;
}

std::string ScanPosition::encode() const {
  return fmt::format("{} {} {}", file, row, fingerprint);
}

FileScan::FileScan(ColumnarFiles files, ReadRequest request, std::optional<OpenFile> first)
    : files_(std::move(files)), request_(std::move(request)), file_(std::move(first)) {
  if (file_) {
    input_ = file_->input;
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
  for (size_t index = 0; index <= saved.file && index < files_.paths.size(); ++index) {
    enter_file(index);
  }
  if (!is_whole || saved.file != position_.file || saved.fingerprint != position_.fingerprint) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("{}{} was replaced or changed since the checkpoint", input_->name(),
                            saved.file > 0 ? " or a file before it" : ""));
  }
  position_ = saved;
}

void FileScan::enter_file(size_t index) {
  auto input = std::make_shared<RawInput>(files_.paths[index]);
  const uint64_t fingerprint = input->is_seekable() ? input->fingerprint() : 0;
  position_ = {index, 0, std::rotl(position_.fingerprint, 1) ^ fingerprint};
  const std::scoped_lock lock(mutex_);
  input_ = std::move(input);
  if (is_interrupted_) {
    input_->interrupt();
  }
}

void FileScan::interrupt() {
  const std::scoped_lock lock(mutex_);
  is_interrupted_ = true;
  input_->interrupt();
}

void FileScan::start_file() {
  if (!file_) {
    file_ = open_columnar_file(input_, files_.is_parquet);
  }
  reading(*input_, files_.is_parquet, [this] {
    decoder_.emplace(file_->columns, request_, files_.op_column, files_.relation);
    rows_to_skip_ = position_.row -
                    file_->records->select(decoder_->selection(), position_.row, request_.threads);
    decoder_->bind(*file_->records->schema());
  });
}

/// Makes `array_` one that has a row left, if there is any.
bool FileScan::fill() {
  while (!array_ || std::cmp_equal(array_row_, array_->length)) {
    if (!decoder_) {
      start_file();
    }
    array_.reset();
    array_ = reading(*input_, files_.is_parquet, [this] { return file_->records->next(); });
    if (array_) {
      array_row_ = std::min<uint64_t>(rows_to_skip_, array_->length);
      rows_to_skip_ -= array_row_;
    } else if (position_.file + 1 < files_.paths.size()) {
      decoder_.reset();
      file_.reset();
      enter_file(position_.file + 1);
    } else {
      return false;
    }
  }
  return true;
}

runtime::Event FileScan::decode_next() {
  while (true) {
    const size_t count = std::min<size_t>(window_, array_->length - array_row_);
    try {
      runtime::Event event = decoder_->decode(array_, array_row_, count);
      window_ = std::max(window_, 2 * count);
      return event;
    } catch (const Error& error) {
      if (count == 1) {
        return {.kind = runtime::EventKind::Malformed, .fault = error.message()};
      }
      window_ = count / 2;
    }
  }
}

std::optional<FileScan::Step> FileScan::next() {
  if (!fill()) {
    return std::nullopt;
  }
  runtime::Event event = decode_next();
  event.origin = std::make_shared<RowsOrigin>(input_->name(), position_);
  const size_t rows = event.kind == runtime::EventKind::Rows ? event.batch.rows : 1;
  array_row_ += rows;
  position_.row += rows;
  const double files_read = static_cast<double>(position_.file) + file_->records->progress();
  return Step{std::move(event), position_, files_read / static_cast<double>(files_.paths.size())};
}

}  // namespace tenon::io
