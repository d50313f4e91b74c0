#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "connectors/input.h"
#include "connectors/postgres/catalog.h"

namespace tenon::io::postgres {

/// As the server numbers it.
struct TypeCode {
  uint32_t oid = 0;
  int32_t modifier = 0;

  bool operator==(const TypeCode& other) const = default;
};

/// A stream, and what the server will send of it.
struct Subscription {
  Settings settings;
  ReadRequest request;
  Shape shape;
  /// By their names on the server.
  std::map<std::string, TypeCode, std::less<>> published_columns;
  /// The publication's condition on rows, or empty.
  std::string filter;
  /// See stamp.h.
  std::string stamp;

  bool gives_output() const { return request.role != Role::Build; }
  /// Whether the query could take back its rows.
  bool can_retract() const { return !gives_output() && !request.append_only; }
  bool takes_all() const { return can_retract() && !settings.takes_only_inserts; }

  /// The server's names of these columns of the request, as a JSON array for a statement.
  std::string names_as_json(std::span<const size_t> columns) const;
  /// Throws unless an update or a delete of `table`, which names the old row by these columns, can
  /// be applied.
  void check_identity(std::span<const std::string> identity, std::string_view table) const;
};

/// Throws, with the statement that cures it, unless the server can send all that the query needs.
Subscription subscribe(const Settings& settings, const ReadRequest& request);

}  // namespace tenon::io::postgres
