#pragma once

#include <map>
#include <span>
#include <string>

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
  /// It differs once the table has been replaced, or the publication leaves out its changes.
  std::string stamp;

  bool gives_output() const { return request.role != Role::Build; }
  /// Whether the query could take back its rows.
  bool can_retract() const { return !gives_output() && !request.append_only; }
  bool takes_all() const { return can_retract() && !settings.takes_only_inserts; }

  /// Throws unless an update or a delete that names the old row by these columns can be applied.
  void check_identity(std::span<const std::string> identity) const;
};

/// Throws, with the statement that cures it, unless the server can send all that the query needs.
Subscription subscribe(const Settings& settings, const ReadRequest& request);

/// As Subscription::stamp, at present.
std::string stamp_of(Connection& connection, const Subscription& subscription);

}  // namespace tenon::io::postgres
