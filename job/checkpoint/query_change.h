#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/inputs/bound_job.h"
#include "runtime/checkpoint/succession.h"

namespace tenon::job {

using Positions = std::vector<std::optional<std::string>>;

/// A restart with a query that is not, to the letter, that of the checkpoint.
class QueryChange {
 public:
  /// `positions` are those of the checkpoint. Throws error[checkpoint] unless the job may go on.
  /// `caveat` is more that the error is to say of --accept-changes, or empty.
  QueryChange(BoundJob& job, const runtime::Outline& then, const runtime::Outline& now,
              Positions positions, const std::string& caveat);

  const runtime::Succession& succession() const { return succession_; }
  /// One for each of the present ports.
  std::vector<PortStart> starts() const;

  /// Once the sources are open: says what is kept, loaded and left behind.
  void announce(const Sources& sources) const;
  /// Once every side has loaded: warns of each source that has lost rows since they were first
  /// read.
  void check_loads(const runtime::Engine& engine) const;

 private:
  const bound::Relation& relation_of(size_t port) const;
  bool can_read_again(size_t port) const;
  bool has_no_file(size_t port) const;
  void check_consent(const std::string& caveat) const;
  void check_new_streams() const;
  void warn_of_slots(const Sources& sources) const;

  BoundJob& job_;
  Positions earlier_positions_;
  runtime::Succession succession_;
};

}  // namespace tenon::job
