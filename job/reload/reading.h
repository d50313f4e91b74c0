#pragma once

#include <map>
#include <memory>

#include "job/inputs/bound_job.h"
#include "job/reload/table_watch.h"

namespace tenon::job {

/// Reads the sources of a job's tables afresh, for one reload.
class Reading : public std::enable_shared_from_this<Reading> {
 public:
  /// The arguments must outlive it.
  Reading(const BoundJob& job, Supervisor& supervisor);

  /// It keeps this object alive.
  driver::TableOpener opener();

  /// By relation: each set of files as it was when it was opened.
  const std::map<size_t, Sighting>& opened() const { return opened_; }

  /// Whether all of them still are so. If not, the rows may be of two versions.
  bool is_current();

 private:
  std::unique_ptr<runtime::Source> open(size_t index, const driver::TableColumns& columns);

  const driver::Query& query_;
  Inputs inputs_;
  std::map<size_t, Sighting> opened_;
};

}  // namespace tenon::job
