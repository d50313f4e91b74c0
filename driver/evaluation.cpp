#include "driver/evaluation.h"

#include <algorithm>

namespace tenon::driver {
namespace {

using runtime::Event;
using runtime::EventKind;

const plan::Stage& first_producer(const Query& query, size_t relation) {
  return *std::ranges::find(query.stages().all, relation, &plan::Stage::relation);
}

std::vector<Storage> given_storages(const Query& query, size_t relation) {
  std::vector<Storage> storages;
  for (const size_t place : first_producer(query, relation).places) {
    storages.push_back(query.bound().relations[relation].columns[place].type.storage());
  }
  return storages;
}

/// The rows of all the stages that give one relation. Each starts when the one before is over.
class ProducedRows final : public StageRows {
 public:
  ProducedRows(Evaluation& evaluation, size_t relation, StageRows* head)
      : evaluation_(evaluation),
        producers_(plan::producers_of(evaluation.backstage().query.stages(), relation)),
        head_(head) {}

  std::optional<Batch> next() override {
    for (; !is_over(); ++done_, current_.reset()) {
      const bool is_head = producers_[done_] == evaluation_.backstage().query.stages().head;
      if (!is_head && current_ == nullptr) {
        current_ = evaluation_.rows_of(producers_[done_]);
      }
      StageRows& rows = is_head ? *head_ : *current_;
      if (std::optional<Batch> batch = rows.next(); batch || !rows.is_over()) {
        return batch;
      }
    }
    return std::nullopt;
  }

  bool is_over() const override { return done_ == producers_.size(); }

 private:
  Evaluation& evaluation_;
  std::vector<size_t> producers_;
  StageRows* head_;
  size_t done_ = 0;
  std::unique_ptr<StageRows> current_;
};

class SpooledRows final : public StageRows {
 public:
  explicit SpooledRows(runtime::Spool& spool) : spool_(spool), reader_(spool.reader()) {}

  std::optional<Batch> next() override {
    std::optional<Batch> batch = spool_.next(reader_);
    is_over_ = !batch;
    return batch;
  }

  bool is_over() const override { return is_over_; }

 private:
  const runtime::Spool& spool_;
  runtime::RecordLog::Reader reader_;
  bool is_over_ = false;
};

/// Puts the columns that stages give in their places in the relation.
class StagedSource final : public runtime::Source {
 public:
  StagedSource(std::unique_ptr<StageRows> rows, const Query& query, size_t relation)
      : rows_(std::move(rows)),
        places_(first_producer(query, relation).places),
        width_(query.bound().relations[relation].columns.size()) {}

  std::optional<Event> poll() override {
    std::optional<Batch> given = rows_->next();
    if (!given) {
      return rows_->is_over() ? std::optional(Event{.kind = EventKind::End}) : std::nullopt;
    }
    Batch batch{given->rows, std::vector<Column>(width_)};
    for (size_t column = 0; column < places_.size(); ++column) {
      batch.columns[places_[column]] = std::move(given->columns[column]);
    }
    return Event{.kind = EventKind::Rows, .batch = std::move(batch)};
  }

 private:
  std::unique_ptr<StageRows> rows_;
  const std::vector<size_t>& places_;
  size_t width_;
};

}  // namespace

Evaluation::Kept::Kept(const Backstage& backstage, size_t relation)
    : workspace(backstage.options, "keeping rows that are read twice"),
      spool(workspace, given_storages(backstage.query, relation)) {}

Evaluation::Evaluation(Backstage& backstage, Backstage::Tables tables, StageRows* head)
    : backstage_(backstage), tables_(std::move(tables)), head_(head) {}

TableOpener Evaluation::opener() {
  return [this](size_t relation, const TableColumns& columns) { return open(relation, columns); };
}

std::unique_ptr<StageRows> Evaluation::rows_of(size_t stage) {
  return std::make_unique<StageRun>(*this, stage);
}

std::shared_ptr<StageEngine> Evaluation::engine_of(size_t stage) {
  if (stage < tables_.engines.size() && tables_.engines[stage] != nullptr) {
    return tables_.engines[stage];
  }
  return std::make_shared<StageEngine>(backstage_.query, stage, opener(), backstage_.options);
}

void Evaluation::keep_for_head(const Batch& rows) {
  const plan::Stages& stages = backstage_.query.stages();
  kept(*stages.all[stages.head].relation).spool.take(rows);
}

std::unique_ptr<runtime::Source> Evaluation::open(size_t relation, const TableColumns& columns) {
  const Query& query = backstage_.query;
  if (!query.bound().relations[relation].is_staged) {
    std::unique_ptr<runtime::Source> source =
        tables_.open ? tables_.open(relation, columns) : nullptr;
    return source != nullptr ? std::move(source) : query.script_rows(relation);
  }
  auto rows = std::make_unique<ProducedRows>(*this, relation, head_);
  if (!kept_.contains(relation) && plan::count_readers(query.stages(), relation) == 1) {
    return std::make_unique<StagedSource>(std::move(rows), query, relation);
  }
  Kept& all = kept(relation);
  for (std::optional<Batch> batch; !all.is_whole && (batch = rows->next());) {
    all.spool.take(*batch);
  }
  all.is_whole = true;
  return std::make_unique<StagedSource>(std::make_unique<SpooledRows>(all.spool), query, relation);
}

StageRun::StageRun(Evaluation& evaluation, size_t stage)
    : backstage_(evaluation.backstage()),
      stage_(stage),
      engine_(evaluation.engine_of(stage)),
      limits_(engine_->engine().new_limits()) {
  const runtime::Port& port = engine_->engine().ports()[0];
  source_ = evaluation.opener()(port.relation, {port.wanted, port.carried});
  if (backstage_.query.stages().all[stage].relation) {
    operation_.emplace(backstage_, stage);
  }
}

void StageRun::end_joins() {
  if (backstage_.options.profile) {
    backstage_.note(
        stage_, [&](StageMetrics& metrics) { metrics.joins = engine_->engine().metrics().joins; });
  }
  run_.reset();
  source_.reset();
  engine_.reset();
}

std::optional<Batch> StageRun::next_joined() {
  while (source_ != nullptr) {
    if (std::optional<Batch> rows = run_ ? run_->next() : std::nullopt) {
      return rows;
    }
    run_.reset();
    std::optional<Event> event =
        limits_ && limits_->reached ? Event{.kind = EventKind::End} : source_->poll();
    if (!event) {
      break;
    }
    if (event->kind == EventKind::End) {
      end_joins();
    } else if (event->kind == EventKind::Rows || event->kind == EventKind::Malformed ||
               event->kind == EventKind::Truncate) {
      run_ = engine_->engine().offer(0, std::move(*event), limits_);
    }
  }
  return std::nullopt;
}

std::optional<Batch> StageRun::next() {
  while (std::optional<Batch> rows = next_joined()) {
    if (!operation_) {
      return rows;
    }
    operation_->take(*rows);
    if (!operation_->blocks()) {
      return operation_->next();
    }
  }
  std::optional<Batch> rows = source_ == nullptr && operation_ ? operation_->next() : std::nullopt;
  is_over_ = source_ == nullptr && !rows;
  return rows;
}

}  // namespace tenon::driver
