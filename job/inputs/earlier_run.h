#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binder/bound_query.h"
#include "job/spec/job_spec.h"

namespace tenon::job {

/// What a checkpoint tells of the run that wrote it, before there is a query to restore it into.
class EarlierRun {
 public:
  /// The job may have no folder for checkpoints, or none in it.
  explicit EarlierRun(const JobSpec& spec);

  bool exists() const { return exists_; }

  /// The `inferred` columns as that run had them, as far as they allow it. Files come and go, and
  /// inference changes between releases, but a job's state and output keep their columns.
  /// Under --accept-changes the new ones follow them.
  Schema keep_columns(const bound::Relation& relation, Schema inferred);
  /// A column that it has left out and `message` names, if there is one.
  std::optional<std::string> hidden_column_in(std::string_view message) const;

 private:
  bool exists_ = false;
  bool shows_new_columns_;
  std::vector<std::string> hidden_columns_;
  /// As driver/fingerprint.cpp describes them: `STREAM name (id BIGINT, ...)`.
  std::vector<std::string> relations_;
};

}  // namespace tenon::job
