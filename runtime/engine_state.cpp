#include "runtime/engine_state.h"

#include <algorithm>

namespace tenon::runtime {

Limits limits_of(const Routes& code) {
  return limits_for(code.routes.front().pipeline);
}

Engine::State::State(EngineSpec engine_spec, Options run_options, Program program)
    : spec(std::move(engine_spec)),
      options(std::move(run_options)),
      work(options.budget, Budget::Use::Work, "joining rows"),
      streams(spec, program.tables, options),
      limits(limits_of(*program.code)) {
  for (const PortSpec& port : spec.ports) {
    ports.push_back(port.port);
  }
  has_streams = ports.size() > 1 || ports[0].history_only || spec.closes_windows;
  is_ordered = spec.drops_late_rows || ports[0].history_only ||
               std::ranges::any_of(spec.streams, [&](const StreamSpec& stream) {
                 return stream.awaited || stream.ttl || stream.wait_on_miss ||
                        ports[stream.port].gives_output() ||
                        program.tables.tables[stream.side]->pager() != nullptr;
               });
  has_expiry = std::ranges::any_of(
      spec.streams, [](const StreamSpec& stream) { return stream.expiry.has_value(); });
  has_limits = !limits.seen.empty();
  sequel = spec.new_sequel ? spec.new_sequel() : nullptr;
  totals.joins.resize(program.tables.tables.size());
  swap_program(std::move(program));
}

std::shared_ptr<const Wiring> Engine::State::current_wiring() {
  const std::scoped_lock guard(totals_lock);
  return wiring;
}

Totals Engine::State::current_totals() {
  const std::scoped_lock guard(totals_lock);
  return totals;
}

void Engine::State::swap_program(Program next) {
  auto wired = std::make_shared<const Wiring>(std::move(next), spec, streams, options);
  const std::scoped_lock guard(totals_lock);
  std::swap(wiring, wired);
  wiring_in_use = wiring.get();
}

void Engine::State::check_usable() const {
  if (broken) {
    throw Error(ErrorKind::Checkpoint,
                "the query holds part of a checkpoint that it could not restore", {},
                "compile it again");
  }
}

void Engine::State::note_mid_row(const std::shared_ptr<Crew>& crew) {
  const std::scoped_lock guard(totals_lock);
  std::erase_if(crews_mid_row, [&](const std::weak_ptr<Crew>& noted) {
    return noted.expired() || (!noted.owner_before(crew) && !crew.owner_before(noted));
  });
  crews_mid_row.push_back(crew);
}

// The next two need no `totals_lock`: only a holder of the shared `lock` adds a crew.

bool Engine::State::has_crew_mid_row() {
  std::erase_if(crews_mid_row, [](const std::weak_ptr<Crew>& noted) {
    const std::shared_ptr<Crew> crew = noted.lock();
    return crew == nullptr || !crew->is_mid_row();
  });
  return !crews_mid_row.empty();
}

void Engine::State::make_way(const Crew* own) {
  for (const std::weak_ptr<Crew>& noted : crews_mid_row) {
    if (const std::shared_ptr<Crew> crew = noted.lock(); crew != nullptr && crew.get() != own) {
      const AccountScope scope(work);
      crew->finish_rows();
      streams.publish();
    }
  }
  if (has_crew_mid_row()) {
    return;
  }
  streams.prune_on_disk();
  if (postponed_clock) {
    if (options.wall_clock) {
      options.wall_clock->set(*postponed_clock);
    }
    streams.set_clock(*std::exchange(postponed_clock, std::nullopt));
  }
}

}  // namespace tenon::runtime
