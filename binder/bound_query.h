#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "binder/expr.h"
#include "common/options.h"

/// A script after binding: no USING, star, alias or CTE is left. Durations and times are in
/// microseconds.
namespace tenon::bound {

/// Rows of expressions that read no column, each cast to its column's type.
using Rows = std::vector<std::vector<ExprPtr>>;

struct Watermark {
  size_t column = 0;  ///< A TIMESTAMP or TIMESTAMPTZ.
  int64_t delay = 0;
};

/// A table, a stream, a file in FROM, or a VALUES list.
struct Relation {
  /// As declared; `schema.name` outside the schema `main`. A file has its path.
  std::string name;
  bool is_stream = false;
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
  Options options;
  TypeOptions types;
  /// From INSERT or VALUES.
  Rows rows;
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

struct Subquery {
  std::shared_ptr<const Select> select;
  /// One for each output of the select.
  std::vector<ColumnId> columns;
};

/// CROSS and the comma are Inner without a condition.
enum class JoinKind { Inner, Left, Semi, Anti };
enum class JoinForm { Plain, Asof, Latest };

struct Join {
  JoinKind kind = JoinKind::Inner;
  JoinForm form = JoinForm::Plain;
  std::shared_ptr<const From> left;
  std::shared_ptr<const From> right;
  /// May be null. USING is written out as `l.a = r.a` (ASOF's last as `>=`).
  ExprPtr on;
};

struct From {
  std::variant<Scan, Subquery, Join> node;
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
  std::shared_ptr<const From> from;
  ExprPtr where;
  std::vector<Output> outputs;
  std::optional<uint64_t> limit;
  uint64_t offset = 0;
};

struct Settings {
  bool eager_single_side_traps = false;
  std::optional<uint64_t> max_fan_out;
  std::optional<uint64_t> memory_limit;
  std::optional<int64_t> state_ttl;
  std::optional<uint64_t> keep_versions;
  bool seek_to_latest = false;
  /// The processor to compile for, by LLVM's name; empty for this one.
  std::string cpu;
};

struct Query {
  /// Every declared relation and input, whether or not the select reads it.
  std::vector<Relation> relations;
  Select select;
  Settings settings;
  /// ColumnIds are below this.
  ColumnId column_count = 0;
  /// About what it takes in memory, which counts toward its `memory_limit`.
  uint64_t bytes = 0;
};

}  // namespace tenon::bound
