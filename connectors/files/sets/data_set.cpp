#include "connectors/files/sets/data_set.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/convert.h"
#include "connectors/files/sets/path_columns.h"
#include "connectors/portion.h"
#include "connectors/uneven_files.h"

namespace tenon::io {
namespace {

using runtime::Event;

auto named(std::string_view name) {
  return [name](const Field& column) { return same_name(column.name, name); };
}

/// Whether each row reads as `value` does.
bool holds_only(const Column& column, size_t rows, const Type& type, const Value& value) {
  const auto text_at = [&](size_t row) {
    return column.datum_at(row).transform([&](Datum each) { return format_value(type, each); });
  };
  const auto is_as_first = [&](size_t row) {
    const std::optional<Datum> first = column.datum_at(0);
    const std::optional<Datum> other = column.datum_at(row);
    return first && other ? Value(type, *first) == Value(type, *other) : !first && !other;
  };
  return text_at(0) == (value.is_null()
                            ? std::nullopt
                            : std::optional(format_value(value.type(), value.datum()))) &&
         std::ranges::all_of(std::views::iota(size_t{1}, rows), is_as_first);
}

/// The bounds of the columns that have a new place.
BoundsSource renumbered(BoundsSource bounds, std::map<size_t, size_t> places) {
  if (!bounds) {
    return nullptr;
  }
  return [bounds = std::move(bounds), places = std::move(places)] {
    std::vector<ColumnBounds> kept = bounds();
    std::erase_if(kept, [&](const ColumnBounds& each) { return !places.contains(each.column); });
    for (ColumnBounds& each : kept) {
      each.column = places.at(each.column);
    }
    return kept;
  };
}

/// Passes warnings on when it ends, so that they come before an error too.
class Telling {
 public:
  Telling(Warnings& warnings, const Warn& warn) : warnings_(warnings), warn_(warn) {}
  Telling(const Telling&) = delete;
  Telling& operator=(const Telling&) = delete;
  ~Telling() { warnings_.pass_on(warn_); }

 private:
  Warnings& warnings_;
  const Warn& warn_;
};

/// What a data set shares with its sources.
struct Shared {
  PathColumns path_columns;
  std::shared_ptr<Warnings> warnings;
  Warn warn;
};

class DataSetSource final : public runtime::SourceAdapter {
 public:
  /// `places` says where each of `own_columns`, those of `contents`, stands among those of the
  /// request.
  DataSetSource(std::unique_ptr<Source> contents, std::shared_ptr<const Shared> shared,
                const ReadRequest& request, Schema own_columns, std::vector<size_t> places)
      : SourceAdapter(std::move(contents)),
        shared_(std::move(shared)),
        columns_(request.columns),
        own_columns_(std::move(own_columns)),
        places_(std::move(places)),
        account_(reading_account(request.host, "the columns of paths")) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const bool is_wanted = i >= request.wanted.size() || request.wanted[i];
      const bool is_own = std::ranges::contains(places_, i) && !request.inferred;
      if (is_wanted && !is_own && shared_->path_columns.has(columns_[i].name)) {
        from_path_.push_back(i);
      }
    }
  }

  std::optional<Event> poll() override {
    const Telling telling(*shared_->warnings, shared_->warn);
    std::optional<Event> event = inner_->poll();
    if (event && event->kind == runtime::EventKind::Rows &&
        (places_.size() < columns_.size() || !from_path_.empty())) {
      complete(*event);
    }
    return event;
  }

 private:
  /// The rows of an event are all of one file.
  void complete(Event& event) const {
    const AccountScope scope(account_);
    std::vector<Column> columns(columns_.size());
    for (size_t i = 0; i < places_.size(); ++i) {
      columns[places_[i]] = std::move(event.batch.columns[i]);
    }
    const std::string path = event.origin->place_of(0).source;
    for (const size_t i : from_path_) {
      const Value value = shared_->path_columns.value_of(columns_[i], path);
      if (const auto own = std::ranges::find(places_, i); own != places_.end()) {
        const Field& field = own_columns_[own - places_.begin()];
        if (!holds_only(columns[i], event.batch.rows, field.type, value)) {
          warn_of_displaced(field.name, path);
        }
      }
      columns[i] = repeated(value, event.batch.rows);
    }
    event.batch.columns = std::move(columns);
  }

  void warn_of_displaced(const std::string& column, const std::string& path) const {
    shared_->warnings->add("displaced", column, [&] {
      return fmt::format(
          "{} has other values for \"{}\" than its folder, whose value is taken; for the file's "
          "own, say WITH (hive_partitioning = false)",
          printable(path), printable(column));
    });
  }

  std::shared_ptr<const Shared> shared_;
  Schema columns_;
  Schema own_columns_;
  std::vector<size_t> places_;
  std::vector<size_t> from_path_;
  Account account_;
};

class DataSet final : public Input {
 public:
  DataSet(std::unique_ptr<Input> contents, Shared shared, std::string filename,
          std::optional<FileVersions> versions)
      : contents_(std::move(contents)),
        shared_(std::make_shared<const Shared>(std::move(shared))),
        filename_(std::move(filename)),
        versions_(std::move(versions)) {}

  Schema infer_columns(bool whole) override {
    const Telling telling(*shared_->warnings, shared_->warn);
    own_columns_ = contents_->infer_columns(whole);
    if (!filename_.empty() && std::ranges::any_of(own_columns_, named(filename_))) {
      throw Error(ErrorKind::Input,
                  fmt::format("the files have a column \"{}\" of their own", printable(filename_)),
                  {}, "give the path's column another name, as in filename = 'source'");
    }
    Schema columns = own_columns_;
    for (const Field& column : shared_->path_columns.all()) {
      const auto own = std::ranges::find_if(columns, named(column.name));
      (own == columns.end() ? columns.emplace_back(column) : *own).type = column.type;
    }
    return columns;
  }

  bool is_guessed(std::string_view column) const override {
    return !shared_->path_columns.has(column) && contents_->is_guessed(column);
  }

  PathValues path_values(const Schema& columns) const override {
    PathValues values;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (shared_->path_columns.has(columns[i].name)) {
        values.columns.push_back(i);
      }
    }
    for (std::string& path : values.columns.empty() ? std::vector<std::string>() : files()) {
      std::vector<Value> group;
      group.reserve(values.columns.size());
      for (const size_t column : values.columns) {
        group.push_back(shared_->path_columns.value_of(columns[column], path));
      }
      if (values.groups.empty() || values.groups.back() != group) {
        values.groups.push_back(std::move(group));
        values.files.emplace_back();
      }
      values.files.back().push_back(std::move(path));
    }
    return values;
  }

  std::unique_ptr<runtime::Source> read(const ReadRequest& request) override {
    const Telling telling(*shared_->warnings, shared_->warn);
    ReadRequest own = request;
    own.columns.clear();
    own.wanted.clear();
    own.carried.clear();
    std::vector<size_t> places;
    std::map<size_t, size_t> plain_places;
    for (size_t i = 0; i < request.columns.size(); ++i) {
      const Field& column = request.columns[i];
      const bool is_in_path = shared_->path_columns.has(column.name);
      const Field* in_files = is_in_path ? own_column(column.name) : &column;
      if (in_files != nullptr) {
        own.columns.push_back(request.inferred && in_files->type.id != TypeId::Null ? *in_files
                                                                                    : column);
        own.wanted.push_back(i >= request.wanted.size() || request.wanted[i]);
        own.carried.push_back(i < request.carried.size() && request.carried[i]);
        places.push_back(i);
      }
      if (!is_in_path) {
        plain_places[i] = places.size() - 1;
      }
    }
    own.bounds = renumbered(request.bounds, std::move(plain_places));
    return std::make_unique<DataSetSource>(contents_->read(own), shared_, request, own.columns,
                                           std::move(places));
  }

  std::optional<uint64_t> guess_rows(size_t columns) override {
    return contents_->guess_rows(columns);
  }
  bool uses_bounds() const override { return contents_->uses_bounds(); }
  bool is_live() const override { return contents_->is_live(); }
  std::vector<std::string> files() const override { return contents_->files(); }
  std::optional<std::string> look_for_version() override {
    return versions_.transform(&FileVersions::look);
  }
  std::expected<std::string, std::string> identify() override {
    return versions_ ? versions_->identify() : std::unexpected("its rows pass only once");
  }
  std::string describe() override {
    return contents_->describe() + shared_->path_columns.describe();
  }

 private:
  /// Null if the files have no column of that name.
  const Field* own_column(std::string_view name) {
    if (own_columns_.empty() && !contents_->is_live()) {
      own_columns_ = columns_beside_declared_ones();
    }
    const auto own = std::ranges::find_if(own_columns_, named(name));
    return own == own_columns_.end() ? nullptr : &*own;
  }

  Schema columns_beside_declared_ones() {
    // What inference has to say is of no concern to a declaration.
    shared_->warnings->pass_on(shared_->warn);
    const Warn nobody = [](std::string_view /*message*/) {};
    const Telling silence(*shared_->warnings, nobody);
    try {
      return contents_->infer_columns(false);
    } catch (const Error&) {
      return {};
    }
  }

  std::unique_ptr<Input> contents_;
  std::shared_ptr<const Shared> shared_;
  std::string filename_;
  /// A pipe has none.
  std::optional<FileVersions> versions_;
  /// As inferred. A folder's value takes the place of one of them, unless that is declared.
  Schema own_columns_;
};

}  // namespace

std::unique_ptr<Input> as_data_set(std::unique_ptr<Input> contents, const TextOptions& options,
                                   const std::vector<ListedFile>& files, Warn warn,
                                   std::optional<FileVersions> versions) {
  return std::make_unique<DataSet>(
      std::move(contents), Shared{PathColumns(options, files), options.warnings, std::move(warn)},
      options.filename, std::move(versions));
}

}  // namespace tenon::io
