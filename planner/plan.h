#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "binder/bound_query.h"

/// The logical plan, which needs no data: pipelines, each a source, steps and a sink. An expression
/// in a pipeline reads only the columns of its source and the stored columns of the sides probed so
/// far. planner/verify.h says what else must hold.
namespace tenon::plan {

using bound::JoinKind;

enum class Clause : uint8_t { On, Where, Select };

struct Conjunct {
  ExprPtr expr;
  Clause clause = Clause::On;
  /// Why it stands where it does, for a person.
  std::string reason;
  /// The operation in it that can raise, or null.
  ExprPtr trap;
  /// A filter of the driving side, kept at its join so that a miss can be laid to it.
  bool stands_for_filter = false;
};

/// Keeps the tuples for which the conjunct is true. One from Clause::Select keeps all: it is a
/// column of a subquery, computed here because it can trap.
struct Filter {
  Conjunct conjunct;
};

struct Limit {
  uint64_t offset = 0;
  std::optional<uint64_t> count;
};

/// Holds a tuple until the watermark of an ASOF side is above its time.
struct Await {
  size_t side = 0;
  ExprPtr time;
};

/// `probe op build`, of one type.
struct Comparison {
  ExprPtr probe;
  CompareOp op = CompareOp::Equal;
  /// Over the side's own pipeline.
  ExprPtr build;
  Conjunct source;
};

/// Bounds that a range index serves. Both conjuncts are among the residuals too.
struct Range {
  /// `probe >= build` or `>`.
  Comparison low;
  /// `probe <= build` or `<`.
  Comparison high;
  /// A bound that is NULL may still match, so it counts as no bound.
  bool low_may_be_open = false;
  bool high_may_be_open = false;
};

/// What the residuals of a two-way join imply: a match has a time at most `before` earlier and
/// `after` later than the probe's `time`.
struct Nearness {
  ExprPtr time;
  int64_t before = 0;
  int64_t after = 0;
};

struct Probe {
  /// An index into Plan::joins.
  size_t join = 0;
};

/// Gives a tuple for each place in the longest of the lists.
struct Unnest : bound::Unnest {
  /// And one with NULLs where there is no such place.
  bool keeps_empty = false;
};

using Step = std::variant<Filter, Probe, Limit, Await, Unnest>;

/// One reading of a relation.
struct Source {
  enum class Kind : uint8_t {
    Driving,   ///< The rows that drive the query.
    Input,     ///< The rows of a table, or the changes of a stream.
    Arriving,  ///< The rows of the stream that feeds `side`, as they come.
    Expired,   ///< The rows that leave `side` without a mark.
  };

  Kind kind = Kind::Driving;
  size_t side = 0;
  size_t relation = 0;
  std::string alias;
  /// One for each column of the relation.
  std::vector<ColumnId> columns;
  /// Which of them are read.
  std::vector<bool> wanted;
  /// Empty, or which of them may stay in the layout of their file or host: see Importer::carry.
  /// Summaries skip most rows, so converting whole columns would cost more than the query.
  std::vector<bool> as_given;
  /// `table(s)`: nothing after the stream's history counts.
  bool history_only = false;
};

struct OutputSink {
  std::vector<bound::Output> columns;
};

struct BuildSink {
  size_t side = 0;
};

using Sink = std::variant<OutputSink, BuildSink>;

/// One that ends in the output is a *route*.
struct Pipeline {
  Source source;
  std::vector<Step> steps;
  Sink sink;
  /// What stands for columns that its steps read, but neither its source nor a probe gives.
  std::map<ColumnId, ExprPtr> definitions;
};

enum class Shape : uint8_t { Map, Filter, Many };

/// How tuples meet the rows of a side.
struct Join {
  /// An outer join whose misses are certain only later is INNER, and marks the row that matched.
  /// Rows without a mark come out of a Source::Kind::Expired.
  enum class Marks : uint8_t { Nothing, SourceRow, StoredRow };

  size_t side = 0;
  Span span;
  JoinKind kind = JoinKind::Inner;
  /// The WHERE conjunct that made a LEFT join INNER, or null.
  ExprPtr made_inner_by;
  Marks marks = Marks::Nothing;

  /// Equal or NotDistinct.
  std::vector<Comparison> keys;
  /// The inequality of ASOF.
  std::optional<Comparison> asof;
  std::optional<Range> range;
  /// `probe <<= build`, which an index serves. It is among the residuals too.
  std::optional<Comparison> network;
  std::optional<Nearness> nearness;
  /// Tested on each key hit in this order: those that cannot trap come first.
  std::vector<Conjunct> residuals;

  /// As in bound::Join.
  bound::Pick pick = bound::Pick::All;
  std::vector<bound::OrderKey> order;
  bool is_implied = false;

  Shape shape = Shape::Many;
  /// Why there is at most one match, or else empty.
  std::string at_most_one;

  /// Its probes tell why they missed.
  bool diagnosed = false;
  /// Then the side that holds the keys of the rows that filters removed, if there are filters.
  /// Its one stored column is an index into `filter_texts`.
  std::optional<size_t> shadow;
  std::vector<std::string> filter_texts;
};

/// What a side does with the stream that feeds it. Times are in microseconds, but for `reach`.
struct StreamPolicy {
  /// No row is ever replaced or retracted.
  bool append_only = false;
  /// Driving rows wait until it has loaded.
  bool gated = true;
  /// With `state_ttl` from the settings where that applies.
  bound::Snapshot snapshot;
  /// A change waits until the watermark reaches its time.
  bool defers_changes = false;
  /// A driving row that would miss waits up to so long for its match.
  std::optional<int64_t> wait_on_miss;

  /// Of versions: driving rows wait for its watermark; the driving watermark drops them.
  bool awaited = false;
  bool pruned = false;
  std::optional<uint64_t> keep_versions;

  /// A row at time `t` expires once no row that is yet to probe it can be as early as `t + reach`.
  /// Like Nearness, it counts in the steps of the time's type.
  std::optional<int64_t> reach;
};

/// How the rows of a side are found. Its expressions are over the side's own pipeline.
struct Index {
  struct Key {
    ExprPtr value;
    bool null_matches = false;
  };
  /// A probe's time must be `op` this one.
  struct Order {
    ExprPtr time;
    CompareOp op = CompareOp::GreaterEqual;
  };
  struct Bound {
    ExprPtr value;
    bool strict = false;
    /// NULL may still match, so it counts as no bound.
    bool may_be_open = false;
  };
  struct Bounds {
    Bound low;
    Bound high;
    /// Both are compared with one value.
    bool one_point = false;
  };

  std::vector<Key> keys;
  std::optional<Order> order;
  std::optional<Bounds> bounds;
  /// An INET that must hold the probe's address, or null.
  ExprPtr network;
  /// A probe asks only whether its key is there.
  bool only_asked = false;
  /// The most rows for a key, where each of them would match.
  std::optional<uint64_t> max_rows_for_key;
  /// The keys cover the relation's primary key.
  bool covers_primary_key = false;
  /// The keys are the primary key's columns and no more.
  bool is_primary_key = false;
};

/// Which rows of its key a probe meets.
enum class Keeps : uint8_t { All, Latest, Versions };

struct Stored {
  ColumnId column = 0;
  /// Over the side's own pipeline.
  ExprPtr value;
  /// As later steps show the column.
  std::string label;
};

/// A relation that one pipeline builds, and others probe.
struct Side {
  /// No step probes a shadow, or a side that is built only to check a primary key.
  enum class Purpose : uint8_t { Join, Shadow, KeyCheck };

  /// Unique among the sides that are joined.
  std::string alias;
  Purpose purpose = Purpose::Join;
  Keeps keeps = Keeps::All;
  /// What later steps read. A side fed by a stream also keeps every wanted column of the stream.
  std::vector<Stored> stored;
  Index index;
  /// Nothing for a table, which is loaded before the first driving row.
  std::optional<StreamPolicy> stream;
  /// Memory holds only some of its keys.
  bool is_on_disk = false;

  /// Whether rows come and go while it is probed.
  bool is_changing() const { return stream || is_on_disk; }
};

struct Plan {
  /// What it was lowered from.
  bound::FromPtr from;
  std::vector<Pipeline> pipelines;
  /// A side comes after those that its own pipeline probes.
  std::vector<Side> sides;
  std::vector<Join> joins;

  bool diagnoses_misses = false;
  bool reads_as_given = false;
  /// A row that would give output is not joined if it is below the watermark of its stream.
  bool drops_late_rows = false;
  Shape shape = Shape::Map;
  std::vector<std::string> warnings;
};

/// What was chosen once the tables were loaded.
struct Layouts {
  /// One for each side, such as `direct index over keys 0 to 999, unique`.
  std::vector<std::string> sides;
  /// The sides that driving rows probe, in the order in which they do.
  std::vector<size_t> probe_order;
};

}  // namespace tenon::plan
