#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/postgres/connection.h"
#include "connectors/postgres/types.h"

namespace tenon::io::postgres {

struct SourceColumn {
  /// It differs from the others by more than case, which the server's names need not.
  std::string name;
  /// As a statement over Shape::from knows it, unquoted.
  std::string server_name;
  SourceType type;
};

/// What the server says of a table or a query.
struct Shape {
  /// For a person: `public.users`, `the query of plans`.
  std::string label;
  /// For FROM. That of a table is its whole name, quoted where it must be.
  std::string from;
  std::vector<SourceColumn> columns;
  std::vector<std::string> primary_key;
  /// The rest is 0 for a query.
  uint32_t oid = 0;
  /// As pg_class.relkind.
  char kind = 0;
  int64_t estimated_rows = 0;
  /// A COPY of the table itself gives what a SELECT would.
  bool is_plain = false;

  /// Throws error[input] if there is none.
  const SourceColumn& column(const std::string& name) const;
};

Shape describe(Connection& connection, const Settings& settings);

}  // namespace tenon::io::postgres
