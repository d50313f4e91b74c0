#include "job/inputs/cached_input.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <utility>

#include "common/url.h"
#include "driver/cache/encoding.h"

namespace tenon::job {
namespace {

/// Of a relative path, the folder counts too. Otherwise the tables of two folders would take each
/// other's place in a cache that they share.
std::string place_of(const Options& options, const TypeOptions& types) {
  driver::Encoder place;
  place.number(options.size());
  for (const auto& [name, value] : options) {
    place.text(name).text(value);
  }
  place.number(types.size());
  for (const auto& [name, columns] : types) {
    place.text(name).columns(columns);
  }
  const auto paths = options.find("path");
  const auto is_relative = [](const std::string& path) {
    return !is_url(path) && !path.starts_with('/');
  };
  if (paths != options.end() && std::ranges::any_of(unpack_list(paths->second), is_relative)) {
    std::error_code unknown;
    place.text(std::filesystem::current_path(unknown).native());
  }
  return place.bytes();
}

}  // namespace

/// Those of one input so far. The store says each once, be it new or remembered.
class CachedInput::Warnings {
 public:
  explicit Warnings(std::shared_ptr<TableStore> store) : store_(std::move(store)) {}

  void add(std::string_view message) {
    store_->warn(std::string(message));
    const std::scoped_lock guard(mutex_);
    messages_.emplace_back(message);
  }
  std::vector<std::string> all() {
    const std::scoped_lock guard(mutex_);
    return messages_;
  }

 private:
  std::shared_ptr<TableStore> store_;
  std::mutex mutex_;
  std::vector<std::string> messages_;
};

CachedInput::CachedInput(std::string relation, const Options& options, io::Opening opening,
                         std::shared_ptr<TableStore> store)
    : relation_(std::move(relation)),
      store_(std::move(store)),
      warnings_(std::make_shared<Warnings>(store_)),
      wants_stop_(opening.wants_stop),
      place_(place_of(options, opening.types)) {
  opening.warn = std::bind_front(&Warnings::add, warnings_);
  opening.settles = true;
  input_ = io::open_input(relation_, options, opening);
}

driver::Provenance CachedInput::provenance(std::string_view details) {
  return {store_, driver::Encoder().text(place_).text(details).bytes(),
          [this] { return input_->identify(); }};
}

std::string CachedInput::infer_whole() {
  const Schema columns = input_->infer_columns(true);
  has_inferred_whole_ = true;
  std::vector<std::string> guessed;
  for (const Field& column : columns) {
    if (input_->is_guessed(column.name)) {
      guessed.push_back(column.name);
    }
  }
  driver::Encoder note;
  return note.columns(columns)
      .texts(guessed)
      .text(input_->describe())
      .texts(warnings_->all())
      .bytes();
}

Schema CachedInput::infer_columns(bool whole) {
  if (!whole) {
    return input_->infer_columns(whole);
  }
  const auto check_cancelled = [this] {
    if (wants_stop_()) {
      throw runtime::Cancelled{};
    }
  };
  const std::string bytes = driver::remembered(
      provenance({}), "inference", [this] { return infer_whole(); }, check_cancelled);
  driver::Decoder note(bytes);
  Schema columns = note.columns();
  findings_ = {note.texts(), note.text()};
  for (const std::string& warning : note.texts()) {
    store_->warn(warning);
  }
  return columns;
}

bool CachedInput::is_guessed(std::string_view column) const {
  return findings_ ? std::ranges::contains(findings_->guessed, column) : input_->is_guessed(column);
}

std::string CachedInput::describe() {
  return findings_ ? findings_->description : input_->describe();
}

/// A reader needs more of what inference finds than is kept, such as the formats of dates.
std::unique_ptr<runtime::Source> CachedInput::read(const io::ReadRequest& request) {
  if (findings_ && !has_inferred_whole_) {
    infer_whole();
  }
  return input_->read(request);
}

std::unique_ptr<runtime::Source> CachedInput::rows(
    io::ReadRequest request,
    std::function<std::unique_ptr<runtime::Source>(const io::ReadRequest&)> open) {
  // A run that reads every row may find a fault in those that another has skipped.
  const bool skips_rows = request.bounds && uses_bounds();
  driver::Encoder details;
  details.numbers(std::array{skips_rows, findings_.has_value(), request.host.writes_json});
  details.texts(request.skipped_files);
  request.host.warn = std::bind_front(&Warnings::add, warnings_);
  return std::make_unique<driver::CacheableRows>(
      relation_, provenance(details.bytes()), std::bind_front(std::move(open), std::move(request)),
      std::bind_front(&Warnings::all, warnings_));
}

}  // namespace tenon::job
