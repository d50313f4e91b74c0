#include "connectors/postgres/lag_probe.h"

#include <condition_variable>
#include <optional>
#include <span>
#include <utility>

#include "connectors/postgres/connection.h"

namespace tenon::io::postgres {
namespace {

void measure_lag(Connection& connection, const Mailbox& mailbox,
                 std::span<const std::shared_ptr<Vitals>> vitals) {
  const auto end = static_cast<int64_t>(parse_lsn(connection.run(kEndOfLog).text(0)));
  for (size_t stream = 0; stream < vitals.size(); ++stream) {
    // Within its snapshot a stream has no place in the log.
    const auto place = static_cast<int64_t>(mailbox.cursor(stream).lsn);
    vitals[stream]->note_places(place == 0 ? Vitals::Offsets() : Vitals::Offsets{{0, place}});
    vitals[stream]->note_ends({{0, end}});
  }
}

}  // namespace

std::jthread probe_lag(Settings settings, const Mailbox& mailbox,
                       std::vector<std::shared_ptr<Vitals>> vitals) {
  for (const std::shared_ptr<Vitals>& each : vitals) {
    each->expect_answers(Vitals::Unit::Bytes);
  }
  return std::jthread([settings = std::move(settings), &mailbox,
                       vitals = std::move(vitals)](const std::stop_token& stop) {
    const Tend tend = stop_on([&] { return stop.stop_requested(); });
    std::optional<Connection> connection;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!stop.stop_requested()) {
      try {
        measure_lag(connection ? *connection : connection.emplace(settings, tend), mailbox, vitals);
      } catch (...) {
        // It shows as silence. The follower meets the same failure, and speaks of it.
        connection.reset();
      }
      std::condition_variable_any().wait_for(lock, stop, Vitals::kBeat, [] { return false; });
    }
  });
}

}  // namespace tenon::io::postgres
