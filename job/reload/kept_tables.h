#pragma once

#include <map>
#include <memory>

#include "job/inputs/bound_job.h"

namespace tenon::job {

/// The rows of the tables that a live job reads more than once: at its end, or when another table
/// is reloaded. By then their sources may hold other rows. Copies share the rows.
class KeptTables {
 public:
  /// Reads the table, if it is such a one, in place of what was kept of it.
  void keep(const BoundJob& job, size_t relation, const driver::TableOpener& open);

  /// Gives the tables that are kept now, and the others by `open`.
  driver::TableOpener opener(driver::TableOpener open) const;

  struct Rows;

 private:
  std::map<size_t, std::shared_ptr<Rows>> tables_;
};

}  // namespace tenon::job
