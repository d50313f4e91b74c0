#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/error.h"
#include "common/ordering.h"
#include "common/script_memory.h"

/// A script as it was written. Names are unquoted and keep their letter case.
namespace tenon::ast {

struct Name {
  std::string text;
  Span span;
};

/// Names with dots between them.
struct Path {
  std::vector<std::string> parts;
  Span span;
};

struct TypeName {
  /// In lower case, as `double precision`. `T[]` is `list`.
  std::string name;
  std::vector<std::string> modifiers;
  /// Of a STRUCT, LIST or MAP.
  std::vector<TypeName> children;
  /// Set on the children of a STRUCT.
  std::string field;
  Span span;
};

enum class ExprKind : uint8_t {
  Null,
  Boolean,  ///< `text` is `true` or `false`.
  Number,   ///< `text` may begin with a minus.
  String,
  Default,
  Duration,  ///< `10s`: args[0] of the unit `text`.
  Interval,  ///< `INTERVAL 1 DAY`: args[0] of the unit `text`, which is singular.
  Column,    ///< `path`, whose last parts may be fields of a STRUCT.
  Positional,
  Field,  ///< `(args[0]).text`
  Subscript,
  Slice,     ///< `args[0][args[1]:args[2]]`. `text` has `<` and `>` for the ends that were written.
  Operator,  ///< `text` on one or two arguments, in DuckDB's spelling: LIKE is `~~`.
  Call,      ///< `path.text(args)`. DuckDB's special forms, such as EXTRACT, have the path `main`.
  Compare,   ///< `text` is `=`, `!=`, `<`, ..., `IS DISTINCT FROM` or `IS NOT DISTINCT FROM`.
  And,
  Or,
  Not,
  IsNull,
  IsNotNull,
  Is,  ///< IS TRUE or IS FALSE, by `text`.
  IsNot,
  In,
  NotIn,
  Between,
  Case,        ///< WHEN and THEN in pairs, then ELSE.
  SimpleCase,  ///< The subject, then as Case.
  Cast,
  TryCast,
  Row,       ///< `(a, b)`
  Subquery,  ///< `query` as a value.
  Exists,
  Any,     ///< `args[0] text ANY (query)`. IN is `=`, and ALL the negation of its opposite.
  Named,   ///< The argument `text := args[0]`.
  Lambda,  ///< Its parameters are in `path`. `text` is `->` or `lambda`.
  List,    ///< `text` is `ARRAY` if it was written so.
  Struct,  ///< With the name of each argument in `path`.
};

struct Expr;
using ExprPtr = std::unique_ptr<Expr>;
using ExprList = std::vector<ExprPtr>;

struct Query;
using QueryPtr = std::unique_ptr<Query>;

/// Without a `value` it is ORDER BY ALL.
struct OrderItem {
  ExprPtr value;
  std::optional<bool> descending;
  std::optional<bool> nulls_first;
};

using Order = std::vector<OrderItem>;

struct Window {
  /// The named window that it extends.
  std::optional<Name> base;
  /// Written as `OVER w`, so that the frame of `w` counts too.
  bool is_reference = false;
  ExprList partition;
  Order order;
  std::optional<FrameShape> frame;
  /// The distances of edges that are Preceding or Following.
  ExprPtr start;
  ExprPtr end;
};

/// What only the call of an aggregate or a window function may have.
struct CallClauses {
  bool distinct = false;
  bool ignore_nulls = false;
  /// The order was written as WITHIN GROUP.
  bool within_group = false;
  Order order;
  ExprPtr filter;
  std::optional<Window> over;
};

struct Expr {
  ExprKind kind = ExprKind::Null;
  /// The String is the value of a `$name`.
  bool is_parameter = false;
  /// Levels below this node: never more than limits::kNesting.
  uint32_t depth = 0;
  Span span;
  std::string text;
  std::vector<std::string> path;
  ExprList args;
  std::unique_ptr<TypeName> type;
  std::unique_ptr<CallClauses> clauses;
  QueryPtr query;
};

struct Replacement {
  ExprPtr value;
  Name column;
};

struct Renaming {
  Path column;
  Name name;
};

struct Star {
  Path qualifier;
  std::vector<Path> exclude;
  std::vector<Replacement> replace;
  std::vector<Renaming> rename;
  Span span;
};

/// Either `value` or `star`.
struct SelectItem {
  ExprPtr value;
  std::unique_ptr<Star> star;
  std::optional<std::string> alias;
};

struct Row {
  ExprList cells;
  Span span;
};

struct Values {
  std::vector<Row> rows;
};

struct Source;
using SourcePtr = std::unique_ptr<Source>;

struct TableName {
  Path path;
  /// Written as `table(s)`.
  bool history_only = false;
};

struct File {
  std::string path;
};

/// Either `value` or `TABLE table`.
struct TableArgument {
  std::string name;
  ExprPtr value;
  Path table;
  Span span;
};

struct TableFunction {
  Name name;
  std::vector<TableArgument> arguments;
  bool with_ordinality = false;
};

enum class JoinKind : uint8_t { Inner, Left, Semi, Anti, Cross, Comma, Right, Full };
enum class JoinForm : uint8_t { Plain, Asof, Latest };

struct Join {
  JoinKind kind = JoinKind::Inner;
  JoinForm form = JoinForm::Plain;
  bool natural = false;
  SourcePtr right;
  ExprPtr on;
  std::vector<Name> using_columns;
  Span span;
};

/// `first`, joined from left to right.
struct JoinChain {
  SourcePtr first;
  std::vector<Join> joins;
};

struct Source {
  std::variant<TableName, File, TableFunction, Values, QueryPtr, JoinChain> node;
  std::optional<Name> alias;
  std::vector<Name> column_aliases;
  Span span;
};

struct Cte {
  Name name;
  std::vector<Name> columns;
  QueryPtr query;
  /// Under WITH RECURSIVE, so that its own name means itself.
  bool may_recur = false;
};

struct NamedWindow {
  Name name;
  Window window;
};

struct SetOperation {
  enum class Kind : uint8_t { Union, Except, Intersect };

  Kind kind = Kind::Union;
  bool all = false;
  bool by_name = false;
  /// Two, or more for a chain of one kind of UNION.
  std::vector<QueryPtr> operands;
  /// How many set operations are nested here, this one included.
  size_t depth = 1;
};

/// `VALUES ...`, `TABLE t` and `FROM t` are written out as `SELECT * FROM ...`.
struct Query {
  std::vector<Cte> ctes;
  /// If it is set, the members from here up to `order` are empty.
  std::optional<SetOperation> set;
  bool distinct = false;
  ExprList distinct_on;
  std::vector<SelectItem> items;
  SourcePtr from;
  ExprPtr where;
  /// `GROUP BY ()` has an empty list.
  std::optional<ExprList> group_by;
  bool group_by_all = false;
  ExprPtr having;
  std::vector<NamedWindow> windows;
  ExprPtr qualify;
  Order order;
  ExprPtr limit;
  ExprPtr offset;
  Span span;
};

/// Of SET, SETTINGS or WITH. A bare word is a String, and no value at all is `true`.
struct Option {
  Name name;
  ExprPtr value;
};

struct ColumnDefinition {
  Name name;
  TypeName type;
  bool not_null = false;
  ExprPtr default_value;
};

struct PrimaryKey {
  std::vector<Name> columns;
  Span span;
};

struct Watermark {
  Name column;
  ExprPtr value;
};

enum class OnConflict : uint8_t { Fail, Ignore, Replace };

struct CreateSchema {
  Name name;
  OnConflict on_conflict = OnConflict::Fail;
};

struct CreateRelation {
  Path name;
  bool is_stream = false;
  OnConflict on_conflict = OnConflict::Fail;
  std::vector<ColumnDefinition> columns;
  std::vector<PrimaryKey> primary_keys;
  std::vector<Watermark> watermarks;
  std::vector<Option> options;
};

struct Insert {
  Path table;
  std::vector<Name> columns;
  Values values;
};

using Statement = std::variant<CreateSchema, CreateRelation, Insert, Option>;

struct Script {
  /// An Option is a SET. Those of a trailing SETTINGS come last.
  std::vector<Statement> statements;
  QueryPtr query;
  /// Under the script's own `memory_limit`, with this tree counted.
  ScriptMemory memory;
};

}  // namespace tenon::ast
