#include "connectors/files/folder/part_files.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace tenon::io {
namespace {

/// A file grows by a batch or a row group at a time, and passes its size by as much.
constexpr uint64_t kBatchesInAFile = 16;
constexpr uint64_t kRowGroupsInAFile = 4;

/// No two runs have the same, and that of a later one sorts later.
std::string new_run_name() {
  using namespace std::chrono;
  const auto now = floor<milliseconds>(system_clock::now());
  const auto second = floor<seconds>(now);
  return fmt::format("{:%Y%m%dT%H%M%S}{:03}-{:08x}", second, (now - second).count(),
                     std::random_device()());
}

WriteRequest request_for_files(const FolderRequest& folder, const FolderLayout& layout) {
  // One thread, as many files are open at once and the size of each is read after every batch.
  WriteRequest request{.columns = layout.stored_columns(),
                       .escape_formulas = folder.output.escape_formulas,
                       .host = folder.output.host};
  const auto fit = [&](size_t& threshold, uint64_t count) {
    threshold = std::clamp<size_t>(folder.options.size() / count, 1, threshold);
  };
  fit(request.host.thresholds.batch_bytes, kBatchesInAFile);
  fit(request.host.thresholds.row_group_bytes, kRowGroupsInAFile);
  return request;
}

}  // namespace

PartFiles::PartFiles(const FolderRequest& request, const FolderLayout& layout,
                     const FileSystem& filesystem)
    : layout_(layout),
      filesystem_(filesystem),
      request_(request_for_files(request, layout)),
      is_durable_(request.visibility != Visibility::AtEnd),
      run_(new_run_name()) {
  const OutputFolder folder(filesystem, layout.path());
  if (!request.owner.name.empty()) {
    recover_pending(folder, request.owner.name, request.owner.covered);
  }
  switch (request.visibility) {
    case Visibility::AtEnd:
      delivery_ = deliver_at_end(folder, run_, request.options.append, request_.host);
      break;
    case Visibility::AtOnce:
      delivery_ = deliver_at_once(folder);
      break;
    case Visibility::AtCheckpoint:
      delivery_ = deliver_at_checkpoints(folder, request.owner.name);
      break;
  }
}

std::unique_ptr<PartFile> PartFiles::open(const std::string& partition) {
  auto file = std::make_unique<PartFile>();
  file->name = fmt::format("{}part-{}-{:09}{}", partition, run_, opened_++, layout_.extension());
  WriteRequest request = request_;
  request.path = delivery_->place_for(file->name);
  auto bytes =
      std::make_unique<ByteWriter>(filesystem_.create(request), compression_of_path(file->name));
  if (is_durable_) {
    bytes->sync_at_finish();
  }
  file->bytes = bytes.get();
  // A format may look at the extension, which a file that waits does not have yet.
  request.path = file->name;
  file->sink = layout_.format().writing.open(std::move(bytes), request);
  return file;
}

void PartFiles::close(std::unique_ptr<PartFile> file) {
  file->sink->finish();
  delivery_->add(file->name);
}

}  // namespace tenon::io
