#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "binder/expr.h"
#include "common/options.h"
#include "common/ordering.h"

/// A script after binding: no USING, star, alias or CTE is left. Durations and times are in
/// microseconds.
namespace tenon::bound {

/// Rows of expressions that read no column, each cast to its column's type.
using Rows = std::vector<std::vector<ExprPtr>>;

struct Watermark {
  size_t column = 0;  ///< A TIMESTAMP, TIMESTAMPTZ or TIMESTAMP_NS.
  int64_t delay = 0;
};

/// A table, a stream, a file in FROM, or a VALUES list.
struct Relation {
  /// As declared; `schema.name` outside the schema `main`. A file has its path.
  std::string name;
  bool is_stream = false;
  /// The planner added it, for the rows of some stages.
  bool is_staged = false;
  /// The script lists no columns, so they came from the input.
  bool inferred = false;
  /// The name of the Environment's input that supplies its data, if one does.
  std::optional<std::string> input;
  Schema columns;
  /// Columns declared NOT NULL.
  std::vector<size_t> not_null;
  std::vector<size_t> primary_key;
  std::optional<Watermark> watermark;
  std::optional<int64_t> idle_timeout;
  std::optional<int64_t> wait_on_miss;
  std::optional<int64_t> max_staleness;
  std::optional<int64_t> max_time_jump;
  /// Its `state`, if it does not follow the setting.
  std::optional<bool> is_on_disk;
  Options options;
  TypeOptions types;
  /// From INSERT or VALUES.
  Rows rows;
  /// How many rows a table has, or about, where that is known without reading them.
  std::optional<uint64_t> row_count;
  Span span;
};

struct Snapshot {
  std::optional<size_t> on_time;
  std::optional<int64_t> load_completed_time;
  std::optional<int64_t> load_completed_idle_timeout;
  std::optional<int64_t> state_ttl;
};

struct Scan {
  /// An index into Query::relations.
  size_t relation = 0;
  /// One for each column of the relation.
  std::vector<ColumnId> columns;
  /// Written as `table(s)`.
  bool history_only = false;
  std::optional<Snapshot> snapshot;
};

struct Select;
struct From;
using SelectPtr = std::shared_ptr<const Select>;
using FromPtr = std::shared_ptr<const From>;

struct OrderKey {
  ExprPtr value;
  Direction direction;
};

struct Subquery {
  SelectPtr select;
  /// One for each output of the select.
  std::vector<ColumnId> columns;
};

/// CROSS and the comma are Inner without a condition.
enum class JoinKind { Inner, Left, Semi, Anti, Right, Full };
/// Under Unnest the right side is an Unnest, and the join is Inner or Left, without a condition.
enum class JoinForm { Plain, Asof, Latest, Unnest };

/// Which of a row's matches count.
enum class Pick : uint8_t {
  All,
  Any,    ///< One, and it does not matter which.
  First,  ///< By Join::order, and then as the right side has them.
  Only,   ///< A second one is an error.
};

/// The right side may read columns of the left: every subquery in an expression is such a join.
struct Join {
  JoinKind kind = JoinKind::Inner;
  JoinForm form = JoinForm::Plain;
  FromPtr left;
  FromPtr right;
  /// May be null. USING is written out as `l.a = r.a` (ASOF's last as `>=`).
  ExprPtr on;
  Pick pick = Pick::All;
  std::vector<OrderKey> order;
  /// It was not written as a join, so a row without a match is no miss to report.
  bool is_implied = false;
};

struct AggregateCall {
  /// A Call of an aggregate of the function table.
  ExprPtr call;
  bool distinct = false;
  /// May be null.
  ExprPtr filter;
  std::vector<OrderKey> order;
};

/// GROUP BY or DISTINCT over the rows of `input` for which `where` holds. Each `result` is a
/// Column node, and only those are offered. A key that is a column keeps its id.
struct Group {
  struct Key {
    ExprPtr result;
    ExprPtr value;
  };
  struct Aggregated {
    ExprPtr result;
    AggregateCall call;
  };

  FromPtr input;
  ExprPtr where;
  std::vector<Key> keys;
  std::vector<Aggregated> aggregates;
};

struct WindowCall {
  ExprPtr result;
  WindowFunction function = WindowFunction::RowNumber;
  /// Of WindowFunction::Aggregate; the others have `arguments`.
  AggregateCall aggregate;
  std::vector<ExprPtr> arguments;
  bool ignore_nulls = false;
  std::vector<ExprPtr> partition;
  std::vector<OrderKey> order;
  FrameShape frame;
  /// For edges at a distance: a BIGINT, or under RANGE the value of the order key at that edge.
  ExprPtr start;
  ExprPtr end;
};

/// Adds the results of window functions to the rows of `input` for which `where` holds.
struct Over {
  FromPtr input;
  ExprPtr where;
  std::vector<WindowCall> calls;
};

/// UNION ALL. The outputs of each branch have the types of `columns`, which are Column nodes.
struct Union {
  std::vector<SelectPtr> branches;
  std::vector<ExprPtr> columns;
};

/// A row for each place in the longest of `lists`, which read the left side of its join.
struct Unnest {
  std::vector<ExprPtr> lists;
  /// Column nodes: the element of each list, and then the place, from 1.
  std::vector<ExprPtr> columns;
};

struct From {
  std::variant<Scan, Subquery, Join, Group, Over, Union, Unnest> node;
  /// The alias, or else the name. Empty for a Join.
  std::string alias;
  Span span;
};

struct Output {
  std::string name;
  ExprPtr value;
};

struct Select {
  /// A SELECT without FROM scans a relation of one row and no columns.
  FromPtr from;
  ExprPtr where;
  std::vector<Output> outputs;
  std::optional<uint64_t> limit;
  uint64_t offset = 0;
  std::vector<OrderKey> order;

  bool is_limited() const { return limit || offset > 0; }
};

struct Settings {
  bool eager_single_side_traps = false;
  std::optional<uint64_t> max_fan_out;
  std::optional<uint64_t> memory_limit;
  std::optional<int64_t> state_ttl;
  std::optional<uint64_t> keep_versions;
  bool seek_to_latest = false;
  bool state_on_disk = false;
  /// The processor to compile for, by LLVM's name; empty for this one.
  std::string cpu;
  /// Null for UTC.
  const Zone* zone = nullptr;
};

struct Query {
  /// Every declared relation and input, whether or not the select reads it.
  std::vector<Relation> relations;
  Select select;
  Settings settings;
  /// Set if it has `now()`: what that gives until a live run moves it on.
  std::optional<int64_t> started_at;
  /// ColumnIds are below this.
  ColumnId column_count = 0;
  /// About what it takes in memory, which counts toward its `memory_limit`.
  uint64_t bytes = 0;
};

}  // namespace tenon::bound
