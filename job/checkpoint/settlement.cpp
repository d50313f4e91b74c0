#include "job/checkpoint/settlement.h"

#include <random>

#include <fmt/format.h>

#include "job/checkpoint/checkpoint_note.h"
#include "runtime/checkpoint/outline.h"

namespace tenon::job {
namespace {

using io::kafka::Stamp;
using io::kafka::Transactions;

Stamp stamp_in(const CheckpointStore& store, CheckpointStore::Which which) {
  Stamp stamp;
  const auto take = [&](const runtime::CheckpointSource& source) {
    runtime::CheckpointReader reader(source);
    runtime::Outline::read(reader);
    stamp = CheckpointNote::decode(reader.text()).stamp;
  };
  store.read(take, which);
  return stamp;
}

Error other_history(const JobSpec& spec, const std::string& name, Stamp committed, Stamp own) {
  const std::string held =
      own.number == 0
          ? "none of that job"
          : fmt::format("{} {}", own.number == committed.number ? "another" : "number", own.number);
  return {
      ErrorKind::Checkpoint,
      fmt::format("cannot resume: Kafka has committed checkpoint {} of \"{}\", but '{}' holds {}",
                  committed.number, name, spec.checkpoint, held),
      {},
      "use the folder that the job last ran with; for a different job, or to go on from here "
      "and write rows again, give a new name=NAME in the URL of --output"};
}

Error undecided(const JobSpec& spec, std::string_view why) {
  return {ErrorKind::Checkpoint,
          fmt::format("cannot resume: the job ended while it committed a checkpoint, and {}", why),
          {},
          fmt::format("give the same --output as then; or else remove '{}/checkpoint.next', and "
                      "the rows that it covers may be written twice",
                      spec.checkpoint)};
}

void settle(const BoundJob& job, const CheckpointStore& store, Transactions& transactions) {
  using enum CheckpointStore::Which;
  const Stamp last = store.has_checkpoint() ? stamp_in(store, Current) : Stamp{};
  const bool has_next = store.has_next();
  const Stamp next = has_next ? stamp_in(store, Next) : last;
  const auto is_own = [&](Stamp stamp) { return stamp == last || stamp == next; };

  // An outdated copy of the folder must not fence the job that has gone on.
  std::optional<Stamp> committed = transactions.committed();
  if (!committed || is_own(*committed) || committed->number < last.number) {
    transactions.fence();
    committed = transactions.committed();
  }
  if (committed && !is_own(*committed)) {
    throw other_history(job.spec, transactions.name(), *committed, last);
  }
  if (has_next && !committed) {
    throw undecided(job.spec, fmt::format("Kafka knows no commit of \"{}\"", transactions.name()));
  }
  if (has_next) {
    committed == next ? store.promote_next() : store.discard_next();
  }
  if (committed) {
    return;
  }
  if (last.number > 0) {
    job.supervisor.warn(
        fmt::format("Kafka knows no commit of \"{}\", so the job goes on from its folder unchecked",
                    transactions.name()),
        "offsets expire; rows are written twice only if another process went on from here");
  }
  // From now on, no stamp means that it has expired, and never that a commit failed.
  transactions.seal({});
  transactions.commit(last);
}

}  // namespace

std::shared_ptr<Transactions> settle_with_kafka(BoundJob& job, const CheckpointStore& store) {
  if (!io::kafka::is_exactly_once(job.spec.output)) {
    if (store.has_next()) {
      throw undecided(job.spec, "only a run with guarantee=exactly-once can ask what became of it");
    }
    return nullptr;
  }
  const std::string member = job.inputs.driving_is_shared(job.query) ? store.job_name() : "";
  std::shared_ptr<Transactions> transactions = io::kafka::open_transactions(
      job.spec.output, member, job.spec.checkpoint_interval, job.inputs.host());
  settle(job, store, *transactions);
  transactions->offer_to(job.inputs.commons());
  return transactions;
}

Stamp stamp_after(Stamp stamp) {
  std::random_device random;
  return {.number = stamp.number + 1, .nonce = std::uniform_int_distribution<uint64_t>()(random)};
}

}  // namespace tenon::job
