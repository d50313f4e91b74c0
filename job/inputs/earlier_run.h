#pragma once

#include <string>
#include <vector>

#include "binder/bound_query.h"

namespace tenon::job {

/// What a checkpoint tells of the run that wrote it, before there is a query to restore it into.
class EarlierRun {
 public:
  /// `folder` may be empty, or hold no checkpoint.
  explicit EarlierRun(const std::string& folder);

  bool exists() const { return exists_; }

  /// The `inferred` columns as that run had them, as far as they allow it. Files come and go, and
  /// inference changes between releases, but a job's state and output keep their columns.
  Schema keep_columns(const bound::Relation& relation, Schema inferred) const;

 private:
  bool exists_ = false;
  /// As driver/fingerprint.cpp describes them: `STREAM name (id BIGINT, ...)`.
  std::vector<std::string> relations_;
};

}  // namespace tenon::job
