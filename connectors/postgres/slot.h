#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/postgres/connection.h"
#include "connectors/postgres/position.h"

namespace tenon::io::postgres {

/// A name that the same job finds again, also if it was killed before its first checkpoint.
std::string slot_name_for(const std::string& checkpoint, const std::string& relation);

/// A connection to a slot of logical replication.
class Slot {
 public:
  /// Without a name it is temporary, and ends with the connection.
  Slot(const Settings& settings, const std::string& name, Tend tend);

  /// Why it cannot send the changes from `lsn` on; empty if it can.
  std::string obstacle_to(Lsn lsn);

  struct Start {
    Lsn lsn = 0;
    /// It sees what was committed before that, and can be taken up until `follow`.
    std::string snapshot;
  };
  /// Replaces any of its name. It waits for the transactions that are open.
  Start create();
  /// Waits until no other connection has it.
  void drop();

  void follow(Lsn lsn, const std::string& publication);
  int socket() const { return connection_.socket(); }

  struct News {
    /// Of pgoutput. If it is empty, the server only says that it has read its log up to `lsn`.
    std::string_view message;
    Lsn lsn = 0;
  };
  /// Nothing if none has come.
  std::optional<News> receive();

  /// Tells the server that this side lives, and that it needs nothing before `saved` again.
  void report(Lsn saved, bool wants_answer = false);

 private:
  void send_status(Lsn flushed, bool wants_answer);

  Connection connection_;
  std::string relation_;
  bool is_temporary_;
  std::string name_;
  Lsn confirmed_ = 0;
  Lsn heard_ = 0;
};

}  // namespace tenon::io::postgres
