#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/table_store.h"
#include "connectors/input.h"
#include "driver/input_use.h"
#include "job/inputs/earlier_run.h"
#include "job/inputs/key_bounds.h"
#include "job/spec/job_spec.h"
#include "job/spec/supervisor.h"

namespace tenon::job {

class Board;

/// The sources of a query's ports, in their order.
struct Sources {
  std::vector<std::unique_ptr<runtime::Source>> owned;
  std::vector<runtime::Source*> by_port;

  bool can_save() const { return std::ranges::all_of(by_port, &runtime::Source::can_save); }
};

/// Where a port of a resumed job begins.
struct PortStart {
  std::optional<std::string> position;
  /// It must give again what an earlier run has read, so `seek_to` does not apply.
  bool is_read_again = false;
};

/// Finds the data of each relation, in the spec or in the script, and opens it once.
class Inputs {
 public:
  /// The arguments must outlive it, and it must outlive the functions that it hands out.
  Inputs(const JobSpec& spec, Supervisor& supervisor);

  /// See io::Host::secure_output. It applies to the ports that are opened from now on.
  void on_securing_output(std::function<void()> secure) { secure_output_ = std::move(secure); }

  /// The ports that are opened from now on show there how they are doing. It must outlive them.
  void show_on(Board& board) { board_ = &board; }

  /// What is opened from now on reserves from it.
  void set_budget(std::shared_ptr<Budget> budget) { budget_ = std::move(budget); }
  /// Lets the driving source skip rows that its tables would drop. It must outlive that source.
  void skip_by_keys_of(const driver::Session& session) { key_bounds_.set_session(session); }
  /// No file or row group that is opened from now on is skipped.
  void read_every_row() { needs_every_row_ = true; }
  /// Until `finish_start`.
  io::Commons& commons() { return commons_.value(); }
  /// What is opened from now on shares no snapshot with what was, and so that need not be kept.
  void finish_start() { commons_.reset(); }
  /// What every connector of the job is given.
  io::Host host() const;

  /// For binding.
  Environment environment();
  const EarlierRun& earlier_run() const { return earlier_; }

  /// The paths that give the relation its data, if any do, as the value of a list option.
  std::optional<std::string> path_of(const bound::Relation& relation) const;
  /// Whether a path or a connector gives the relation its data.
  bool is_external(const bound::Relation& relation) const;
  /// Null unless the relation `is_external`.
  io::Input* open(const bound::Relation& relation);
  bool is_live(const bound::Relation& relation);
  /// Whether it is standard input or a FIFO.
  bool is_piped(const bound::Relation& relation);
  /// Whether the driving stream is shared with the other members of a group.
  bool driving_is_shared(const driver::Query& query);

  /// Warns of inputs that the query never reads, or refuses one that looks like a misspelling.
  void check_use(const driver::Query& query);
  /// Refuses ports that have no data or cannot have it, and warns of doubtful ones.
  void check_ports(const driver::Query& query);
  /// Whether every port ends by itself, without waiting for a writer.
  bool are_bounded(const driver::Query& query);

  driver::TableOpener table_opener(const driver::Query& query);
  std::unique_ptr<runtime::Source> open_port(const driver::Query& query, size_t port,
                                             PortStart start = {});
  /// `starts` has one for each port, or none.
  Sources open_ports(const driver::Query& query, std::span<const PortStart> starts = {});

 private:
  std::optional<uint64_t> count_rows(const bound::Relation& relation);
  void refuse_endless_waits(const driver::Query& query);
  driver::IsSupplied supplied() const;
  void warn_of_doubts(const driver::Query& query);
  /// Those whose paths show that the query needs none of their rows.
  std::set<std::string> files_to_skip(const driver::Query& query, size_t index);
  /// Null if every row must be read.
  BoundsSource bounds_of(const driver::Query& query, size_t index, bool drives);
  std::unique_ptr<runtime::Source> read(const bound::Relation& relation, io::ReadRequest request);

  const JobSpec& spec_;
  Supervisor& supervisor_;
  EarlierRun earlier_;
  /// Null without a cache.
  std::shared_ptr<TableStore> store_;
  bool needs_every_row_ = false;
  KeyBounds key_bounds_;
  Board* board_ = nullptr;
  std::shared_ptr<Budget> budget_;
  /// By the name of the relation, as is `spent_`.
  std::map<std::string, std::unique_ptr<io::Input>> opened_;
  std::optional<io::Commons> commons_{std::in_place};
  /// The live inputs that are being read.
  std::set<std::string> spent_;
  std::optional<std::string> reader_of_stdin_;
  std::function<void()> secure_output_;
};

/// Whether `seek_to = 'latest'` applies to the port.
bool skips_history(const driver::Query& query, const runtime::Port& port);

/// In microseconds. Nothing if the table is not to follow its source.
std::optional<int64_t> reload_interval(const JobSpec& spec, const bound::Relation& relation);

/// The refusal of a stream that the query would have to read twice.
Error read_twice_error(const bound::Relation& relation);

}  // namespace tenon::job
