#pragma once

#include <optional>
#include <string>

#include "connectors/postgres/connection.h"

namespace tenon::io::postgres {

/// Gives Input::look_for_version, over a connection that it keeps.
///
/// The server's counters of changes come late and may be reset, so it goes by the rows themselves:
/// the server sums up hashes of them. For a table it need not, while no transaction has ended.
class VersionFinder {
 public:
  VersionFinder(Settings settings, Tend tend)
      : settings_(std::move(settings)), tend_(std::move(tend)) {}

  std::string look();

 private:
  std::string look_once();

  Settings settings_;
  Tend tend_;
  std::optional<Connection> connection_;
  std::string version_;
  /// The transactions that had ended before it was found; empty if it may change without any.
  std::string good_for_;
};

}  // namespace tenon::io::postgres
