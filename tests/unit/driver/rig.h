#pragma once

#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text/convert.h"
#include "driver/query.h"
#include "runtime/scheduler/queue_source.h"

namespace tenon::runtime {

using Lines = std::vector<std::string>;
using Numbers = std::vector<int64_t>;

inline Column column_of(const Numbers& numbers) {
  ColumnBuilder builder(Storage::Int64);
  for (const int64_t number : numbers) {
    builder.append(number);
  }
  return builder.finish();
}

inline Column column_of(const Lines& texts) {
  ColumnBuilder builder(Storage::Bytes);
  for (const std::string& text : texts) {
    builder.append_bytes(text);
  }
  return builder.finish();
}

/// `value(0)`, `value(1)` and so on.
template <typename Value>
auto series(int64_t count, const Value& value) {
  std::vector<decltype(value(count))> values;
  values.reserve(count);
  for (int64_t index = 0; index < count; ++index) {
    values.push_back(value(index));
  }
  return values;
}

inline Numbers iota(int64_t count) {
  return series(count, [](int64_t index) { return index; });
}

template <typename First, typename... Rest>
Event rows_of(const First& first, const Rest&... rest) {
  return {.kind = EventKind::Rows, .batch = {first.size(), {column_of(first), column_of(rest)...}}};
}

/// A running query, and all that it has said as lines of text.
class Rig {
 public:
  struct Setup {
    std::map<std::string, Event> tables;
    std::string thresholds;
    size_t threads = 1;
    bool rejects = false;
    bool misses = false;
    std::shared_ptr<Store> store;
  };

  Rig(const std::string& sql, const Setup& setup) : query_(sql), budget(query_.new_budget()) {
    Options options{.threads = setup.threads,
                    .thresholds = Thresholds::parse(setup.thresholds),
                    .budget = budget,
                    .stream_store = setup.store,
                    .table_store = setup.store};
    if (setup.rejects) {
      options.on_reject = [this](const Reject& row) {
        rejects.push_back(row.relation + " " + row.place.position);
      };
    }
    if (setup.misses) {
      options.on_miss = [this](const Miss& miss) {
        misses.push_back(fmt::format("{} {}", miss.row, miss.join));
      };
    }
    const auto open = [&](size_t relation, const driver::TableColumns& /*columns*/) {
      auto source = std::make_unique<QueueSource>();
      source->push(setup.tables.at(query_.bound().relations[relation].name));
      source->push({.kind = EventKind::End});
      return source;
    };
    session = std::make_unique<driver::Session>(query_, open, std::move(options));
  }

  const Engine& engine() const { return session->engine(); }

  /// Adds the next batch to `output`, if there is one.
  bool pull(Run& run) {
    const std::optional<Batch> batch = run.next();
    for (size_t row = 0; batch && row < batch->rows; ++row) {
      Lines cells;
      for (size_t column = 0; column < batch->columns.size(); ++column) {
        const std::optional<Datum> value = batch->columns[column].datum_at(row);
        cells.push_back(value ? format_value(query_.output()[column].type, *value) : "NULL");
      }
      output.push_back(fmt::format("{}", fmt::join(cells, ",")));
    }
    return batch.has_value();
  }

  void drain(Run& run) {
    while (pull(run)) {
    }
  }

  void send(size_t port, Event event) {
    Run run = engine().offer(port, std::move(event));
    drain(run);
  }

 private:
  driver::Query query_;

 public:
  std::shared_ptr<Budget> budget;
  /// What the budget holds before anything runs.
  size_t bytes_of_query = budget->used(Budget::Use::State) + budget->used(Budget::Use::Work);
  std::unique_ptr<driver::Session> session;
  Lines output;
  Lines rejects;
  Lines misses;
};

}  // namespace tenon::runtime
