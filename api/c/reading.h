#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binder/bound_query.h"

namespace tenon::host {

/// How a relation's rows are to be fetched from a file or a connector.
struct Reading {
  /// Takes the place of the source that the script names.
  std::optional<std::string> path;
  /// The reader finds the types itself, instead of being told the relation's.
  bool infers = false;
  /// One for each column, or none for all. The others come as NULLs, and are not converted.
  std::vector<bool> wanted;
  std::optional<size_t> limit;
  /// Null for UTC.
  const Zone* zone = nullptr;
};

/// A script for the command line that gives those rows. All names and values in it are quoted.
std::string script_of(const bound::Relation& relation, const Reading& reading);

}  // namespace tenon::host
