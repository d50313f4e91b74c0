#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "binder/binder.h"
#include "common/column_bounds.h"
#include "runtime/engine.h"

namespace tenon::plan {
struct Plan;
struct Layouts;
struct Stages;
}  // namespace tenon::plan

/// The compile driver, of which the command line and the C interface are both clients.
namespace tenon::driver {

/// As in runtime::Port.
struct TableColumns {
  std::vector<bool> wanted;
  std::vector<bool> carried;
};

/// Opens a table for one reading, with at least the `wanted` columns. Null means that the caller
/// has no data for it, so that the script's own rows are used. The source is polled to its End, so
/// it should wait for its data. It may be called more than once for a relation.
using TableOpener =
    std::function<std::unique_ptr<runtime::Source>(size_t relation, const TableColumns& columns)>;

enum class ExplainFormat { Text, Json, Dot };

/// A script, bound and planned from declarations alone. It never changes, and copies share it.
class Query {
 public:
  explicit Query(std::string_view sql, const Environment& environment = {});
  explicit Query(bound::Query bound);

  const bound::Query& bound() const;
  const plan::Stages& stages() const;
  /// That of the head, which the ports feed.
  const plan::Plan& plan() const;
  /// Whether the output of that plan is not yet the query's.
  bool has_sequel() const;
  const Schema& output() const;
  /// As Engine::ports will give them.
  const std::vector<runtime::Port>& ports() const;
  /// The relations that a Session reads as tables, each once. None is that of a stage.
  std::vector<size_t> tables() const;
  size_t sides_on_disk() const;

  /// A budget of its `memory_limit`, for one Session and the readers and writers around it.
  /// The script itself is already counted.
  std::shared_ptr<Budget> new_budget() const;

  /// One that stands at the query's start; null if it has no `now()`.
  std::shared_ptr<runtime::WallClock> new_wall_clock() const;

  /// The rows that the script gives a relation by INSERT or VALUES, as a bounded source.
  std::unique_ptr<runtime::Source> script_rows(size_t relation) const;

  std::string explain(ExplainFormat format = ExplainFormat::Text,
                      const plan::Layouts* layouts = nullptr) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// What a stage has done. It is measured only with Options::profile.
struct StageMetrics {
  std::string name;
  /// The plan's joins, unless it is the head's.
  std::vector<runtime::JoinMetrics> joins;
  /// These are of its operation.
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  uint64_t nanos = 0;
  uint64_t spilled_bytes = 0;
};

/// A query as machine code, with its tables loaded.
class Session {
 public:
  /// A query that has a sequel keeps `open`, and may read tables again for each input.
  Session(Query query, const TableOpener& open, runtime::Options options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const Query& query() const;
  const runtime::Engine& engine() const;

  /// Loads the table again and swaps it in. A Run that has begun keeps the old one; a failure
  /// changes nothing. `open` is also asked for the relations that `is_reread` names.
  /// `before_swap` may throw to call it off. The result holds the old rows, so that the caller can
  /// choose the thread that frees them: once it is their only holder, no Run has them.
  std::shared_ptr<const void> replace_table(size_t relation, const TableOpener& open,
                                            const std::function<void()>& before_swap = nullptr);
  /// Whether its rows may be needed again: it drives a joining subquery, or another stage reads it.
  bool is_reread(size_t relation) const;

  /// See `bounds_from_keys`. It reads all the keys.
  std::vector<ColumnBounds> key_bounds() const;

  /// What the data decided: table layouts and probe order.
  plan::Layouts layouts() const;
  /// The plan with its layouts.
  std::string explain(ExplainFormat format = ExplainFormat::Text) const;
  /// One for each stage, or none if there is just one.
  std::vector<StageMetrics> stage_metrics() const;
  /// How often machine code has been made. A new table that is laid out as the old one needs none.
  size_t compilations() const;
  /// The generated code of the build sides and of the probes.
  std::string llvm_text() const;
  std::string assembly_text() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tenon::driver
