#include "job/reload/kept_tables.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "common/invariant.h"
#include "common/names.h"
#include "driver/engine_spec.h"
#include "driver/input_use.h"
#include "planner/stages.h"
#include "runtime/summary/columns.h"
#include "runtime/summary/records.h"

namespace tenon::job {

using runtime::Event;
using runtime::EventKind;

struct KeptTables::Rows {
  Rows(runtime::Options engine_options, const bound::Relation& relation,
       std::vector<size_t> kept_columns)
      : options(std::move(engine_options)),
        places(std::move(kept_columns)),
        width(relation.columns.size()),
        workspace(options, "keeping " + relation.name),
        spool(workspace, storages_of(relation)) {}

  std::vector<Storage> storages_of(const bound::Relation& relation) const {
    std::vector<Storage> storages(places.size());
    std::ranges::transform(places, storages.begin(),
                           [&](size_t place) { return relation.columns[place].type.storage(); });
    return storages;
  }

  const runtime::Options options;
  const std::vector<size_t> places;
  const size_t width;
  runtime::Workspace workspace;
  runtime::Spool spool;
  /// Guards the opening of a reader, and the events without rows, which only the first one gives.
  std::mutex mutex;
  std::deque<Event> faults;
};

namespace {

/// It holds no buffer of the source.
class KnownPlace final : public runtime::Origin {
 public:
  explicit KnownPlace(runtime::Place place) : place_(std::move(place)) {}

  runtime::Place place_of(size_t /*row*/) const override { return place_; }
  std::string position_before(size_t /*row*/) const override { return {}; }

 private:
  runtime::Place place_;
};

class KeptSource final : public runtime::Source {
 public:
  explicit KeptSource(std::shared_ptr<KeptTables::Rows> rows)
      : rows_(std::move(rows)),
        reader_(rows_->spool.reader()),
        faults_(std::exchange(rows_->faults, {})) {}

  std::optional<Event> poll() override {
    if (!faults_.empty()) {
      Event fault = std::move(faults_.front());
      faults_.pop_front();
      return fault;
    }
    std::optional<Batch> kept = rows_->spool.next(reader_);
    if (!kept) {
      return Event{.kind = EventKind::End};
    }
    Batch batch{kept->rows, std::vector<Column>(rows_->width)};
    for (size_t column = 0; column < rows_->places.size(); ++column) {
      batch.columns[rows_->places[column]] = std::move(kept->columns[column]);
    }
    return Event{.kind = EventKind::Rows, .batch = std::move(batch)};
  }

 private:
  std::shared_ptr<KeptTables::Rows> rows_;
  runtime::RecordLog::Reader reader_;
  std::deque<Event> faults_;
};

/// A query of one stage reads a table again only for a reload, and SIGHUP reloads them all.
bool needs_keeping(const BoundJob& job, size_t relation) {
  const auto reloads = [&](const bound::Relation& each) {
    return reload_interval(job.spec, each).has_value();
  };
  return driver::is_reread(job.query, relation) &&
         (job.query.stages().all.size() > 1 ||
          std::ranges::any_of(job.query.bound().relations, reloads));
}

std::vector<bool> wanted_by_any(const driver::Query& query, size_t relation) {
  const bound::Relation& table = query.bound().relations[relation];
  std::vector<bool> wanted(table.columns.size());
  for (const plan::Pipeline& pipeline : plan::all_pipelines(query.stages())) {
    if (pipeline.source.relation == relation) {
      driver::also_want(wanted, pipeline.source.wanted);
    }
  }
  return wanted;
}

/// A table that is read only at the end must not be found broken only then.
Event fault_of(const BoundJob& job, size_t relation, const Event& event) {
  const runtime::Place place = event.origin->place_of(0);
  if (job.spec.rejects.empty() ||
      !driver::opts_into_rejects(job.query.bound().relations[relation])) {
    throw Error(ErrorKind::Input,
                fmt::format("{}, {}: {}", printable(place.source), place.position, event.fault));
  }
  return {.kind = event.kind, .fault = event.fault, .origin = std::make_shared<KnownPlace>(place)};
}

}  // namespace

void KeptTables::keep(const BoundJob& job, size_t relation, const driver::TableOpener& open) {
  if (!needs_keeping(job, relation)) {
    return;
  }
  tables_.erase(relation);
  const std::vector<bool> wanted = wanted_by_any(job.query, relation);
  std::vector<size_t> places;
  for (size_t column = 0; column < wanted.size(); ++column) {
    if (wanted[column]) {
      places.push_back(column);
    }
  }
  auto rows =
      std::make_shared<Rows>(job.engine_options(), job.query.bound().relations[relation], places);
  const std::unique_ptr<runtime::Source> source =
      open(relation, {wanted, std::vector<bool>(wanted.size())});
  for (Event event; (event = source->poll().value()).kind != EventKind::End;) {
    if (event.kind == EventKind::Rows &&
        std::ranges::all_of(event.ops, [](runtime::Op op) { return op == runtime::Op::Insert; })) {
      rows->spool.take(runtime::with_columns(event.batch, places));
    } else if (event.kind == EventKind::Malformed) {
      rows->faults.push_back(fault_of(job, relation, event));
    } else if (event.kind == EventKind::Rows || event.kind == EventKind::Truncate) {
      return;  // The loader has the words for changes in a table.
    }
  }
  tables_[relation] = std::move(rows);
}

driver::TableOpener KeptTables::opener(driver::TableOpener open) const {
  return [tables = tables_, open = std::move(open)](
             size_t relation,
             const driver::TableColumns& columns) -> std::unique_ptr<runtime::Source> {
    const auto kept = tables.find(relation);
    if (kept == tables.end()) {
      return open(relation, columns);
    }
    for (size_t column = 0; column < columns.wanted.size(); ++column) {
      invariant(!columns.wanted[column] || std::ranges::contains(kept->second->places, column),
                "a kept table has the columns of all its readers");
    }
    const std::scoped_lock guard(kept->second->mutex);
    return std::make_unique<KeptSource>(kept->second);
  };
}

}  // namespace tenon::job
