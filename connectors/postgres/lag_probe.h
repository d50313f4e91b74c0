#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "connectors/postgres/mailbox.h"
#include "connectors/postgres/settings.h"
#include "connectors/vitals.h"

namespace tenon::io::postgres {

inline constexpr const char* kEndOfLog = R"(
    SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
                ELSE pg_current_wal_flush_lsn() END)";

/// Keeps asking where the server's log ends, on a connection of its own, whatever the job waits
/// for. `vitals` has one for each stream of the mailbox, which must outlive the thread.
std::jthread probe_lag(Settings settings, const Mailbox& mailbox,
                       std::vector<std::shared_ptr<Vitals>> vitals);

}  // namespace tenon::io::postgres
