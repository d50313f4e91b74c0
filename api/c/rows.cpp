#include "api/c/rows.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "api/c/call.h"
#include "common/arrow/finer_times.h"
#include "common/error.h"

namespace tenon::host {
namespace {

using runtime::Event;
using runtime::EventKind;

/// Enough for the engine to spread one event over its threads.
constexpr size_t kRowsInEvent = size_t{1} << 20;

/// Numbers rows from the start of the host's input, not of the range or of the query's life.
class RowNumbers final : public runtime::Origin {
 public:
  RowNumbers(std::string_view relation, size_t first) : relation_(relation), first_(first) {}

  runtime::Place place_of(size_t row) const override {
    return {.source = relation_, .position = fmt::format("row {}", first_ + row + 1)};
  }
  std::string position_before(size_t row) const override { return std::to_string(first_ + row); }

 private:
  std::string relation_;
  size_t first_;
};

/// Puts the signals of a bounded source around rows.
class BoundedRows final : public runtime::Source {
 public:
  BoundedRows(SharedTable table, ArrowRows rows)
      : table_(std::move(table)), rows_(std::move(rows)) {}

  std::optional<Event> poll() override {
    if (next_ == EventKind::HistoryStart) {
      return Event{.kind = std::exchange(next_, EventKind::Rows)};
    }
    if (next_ == EventKind::End) {
      return Event{.kind = EventKind::End};
    }
    if (std::optional<Event> event = rows_.poll()) {
      return event;
    }
    next_ = EventKind::End;
    return Event{.kind = EventKind::HistoryEnd};
  }

  std::optional<double> progress() const override {
    return static_cast<double>(rows_.rows_given()) /
           static_cast<double>(std::max<size_t>(table_->rows(), 1));
  }

 private:
  SharedTable table_;
  ArrowRows rows_;
  EventKind next_ = EventKind::HistoryStart;
};

}  // namespace

std::shared_ptr<const runtime::Origin> numbered_rows(std::string_view relation, size_t first) {
  return std::make_shared<RowNumbers>(relation, first);
}

Importers::~Importers() {
  for (const auto& slot : kept_) {
    delete slot.load();
  }
}

SharedImporter Importers::find(const ArrowSchema& schema) {
  // A pointer without an owner has no reference count for threads to contend on.
  const auto borrowed = [](const arrow_c::Importer* kept) {
    return SharedImporter(SharedImporter(), kept);
  };
  for (const auto& slot : kept_) {
    const arrow_c::Importer* kept = slot.load(std::memory_order_acquire);
    if (kept != nullptr && kept->matches(schema)) {
      return borrowed(kept);
    }
  }
  auto made = std::make_unique<arrow_c::Importer>(schema, port_.columns, port_.name, port_.wanted);
  made->carry(port_.carried);
  for (auto& slot : kept_) {
    const arrow_c::Importer* empty = nullptr;
    if (slot.compare_exchange_strong(empty, made.get())) {
      return borrowed(made.release());
    }
  }
  return made;
}

ArrowRows::ArrowRows(std::string_view relation, SharedImporter importer, arrow_c::SharedArray first,
                     Arrays others)
    : relation_(relation),
      importer_(std::move(importer)),
      array_(std::move(first)),
      others_(std::move(others)) {}

bool ArrowRows::find_rows() {
  while (!array_ && others_) {
    Call::check();
    array_ = others_();
    if (!array_) {
      others_ = nullptr;
    }
  }
  return array_ != nullptr;
}

std::vector<runtime::Op> ArrowRows::next_ops(size_t rows) const {
  if (ops_.size() == 1) {
    return std::vector<runtime::Op>(ops_[0] == runtime::Op::Insert ? 0 : rows, ops_[0]);
  }
  if (rows_given_ + rows > ops_.size()) {
    throw Error(ErrorKind::Usage,
                fmt::format("\"{}\" was given {} ops, but more rows", relation_, ops_.size()));
  }
  const auto first = ops_.begin() + static_cast<ptrdiff_t>(rows_given_);
  return {first, first + static_cast<ptrdiff_t>(rows)};
}

std::optional<Event> ArrowRows::poll() {
  while (find_rows()) {
    Event event{.kind = EventKind::Rows,
                .batch = importer_->import(array_, row_in_array_, kRowsInEvent)};
    const size_t rows = event.batch.rows;
    row_in_array_ += rows;
    if (std::cmp_greater_equal(row_in_array_, array_->length)) {
      array_ = nullptr;
      row_in_array_ = 0;
    }
    if (rows == 0) {
      continue;
    }
    if (!ops_.empty()) {
      event.ops = next_ops(rows);
    }
    event.origin = numbered_rows(relation_, rows_given_);
    rows_given_ += rows;
    return event;
  }
  if (ops_.size() > 1 && ops_.size() != rows_given_) {
    throw Error(ErrorKind::Usage, fmt::format("\"{}\" was given {} ops for {} rows", relation_,
                                              ops_.size(), rows_given_));
  }
  return std::nullopt;
}

TableData::TableData(std::string name, arrow_c::StreamReader reader)
    : name_(std::move(name)), reader_(std::move(reader)) {
  while (arrow_c::SharedArray array = reader_.next()) {
    rows_ += array->length;
    arrays_.push_back(std::move(array));
    Call::check();
  }
}

bool TableData::has_only_nulls(size_t column) const {
  return std::ranges::all_of(arrays_, [&](const arrow_c::SharedArray& array) {
    return array->children[column]->null_count == array->children[column]->length;
  });
}

Schema TableData::with_nanoseconds(Schema columns) const {
  for (size_t index = 0; index < columns.size(); ++index) {
    size_t taken = 0;
    const auto next = [&] { return taken < arrays_.size() ? arrays_[taken++] : nullptr; };
    const std::optional<Type> finer =
        arrow_c::type_with_nanos(*schema().children[index], columns[index].type);
    if (finer && arrow_c::has_finer_times(schema(), columns[index], next)) {
      columns[index].type = *finer;
    }
  }
  return columns;
}

std::unique_ptr<runtime::Source> TableData::open(const Schema& columns,
                                                 const std::vector<bool>& wanted,
                                                 const std::vector<bool>& carried) const {
  auto importer = std::make_shared<arrow_c::Importer>(schema(), columns, name_, wanted);
  importer->carry(carried);
  auto arrays = [this, next = size_t{0}]() mutable {
    return next < arrays_.size() ? arrays_[next++] : nullptr;
  };
  return std::make_unique<BoundedRows>(shared_from_this(),
                                       ArrowRows(name_, std::move(importer), nullptr, arrays));
}

}  // namespace tenon::host
