#pragma once

#include <string>

#include "common/options.h"
#include "connectors/input.h"

namespace tenon::io::postgres {

/// The options of one relation, with the environment's values in them.
struct Settings {
  /// Its name in the script, fit for a message.
  std::string relation;
  /// It may hold a password, so nothing may show it.
  std::string url;
  /// One of the two is empty.
  std::string table;
  std::string query;
  std::string publication = "tenon";
  bool takes_only_inserts = false;
  /// Of the columns that do not have the type which the catalogue suggests.
  Schema types;
};

/// Throws error[usage].
Settings parse_settings(const std::string& relation, const Options& options,
                        const Opening& opening);

}  // namespace tenon::io::postgres
