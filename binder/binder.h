#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "binder/bound_query.h"
#include "common/parameters.h"

namespace tenon {

/// Data that is offered from outside the script: `--table`, `--stream`, or a host's.
struct Input {
  std::string name;
  /// Counts only where the script does not declare the relation.
  bool is_stream = false;
};

struct Environment {
  std::vector<Input> inputs;
  /// Gives the columns of a relation that lists none: an input, a file in FROM, or a CREATE with
  /// only `WITH (...)`. Called once, when the select first names it. `drives` says that it is the
  /// leftmost relation, so that a sample must do. A column that has shown no value has the type
  /// Null, and is given the one that the query needs.
  std::function<Schema(const bound::Relation& relation, bool drives)> infer_columns;
  /// Names the primary key of such a relation, if its source has one and the script gives none.
  std::function<std::vector<std::string>(const bound::Relation& relation)> infer_primary_key;
  /// Gives Relation::row_count for a table that the query reads. Without it, or where it gives
  /// nothing, joins run as they are written.
  std::function<std::optional<uint64_t>(const bound::Relation& relation)> count_rows;
  /// The output is JSON, so a LOOSE_JSON that reaches it is given as JSON and not as text.
  bool writes_json = false;
  /// Stands for the time of the system. See Query::started_at.
  std::optional<int64_t> now;
  /// Null if the caller has no way to give any.
  const Parameters* parameters = nullptr;
};

/// Parses and binds a script.
bound::Query bind_script(std::string_view sql, const Environment& environment = {});

}  // namespace tenon
