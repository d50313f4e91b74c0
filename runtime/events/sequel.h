#pragma once

#include "common/column.h"

namespace tenon::runtime {

class CheckpointReader;
class CheckpointWriter;

/// What a query does with the output of its joins, for one input: the stages that group, sort or
/// unite it. One thread uses it at a time. After a failure it throws that again at every call.
class Sequel {
 public:
  virtual ~Sequel() = default;

  virtual void take(const Batch& rows) = 0;
  /// No row is to come whose window of time ends by `time`.
  virtual void advance(int64_t time) = 0;
  /// No row is to come at all.
  virtual void end() = 0;

  /// The next output of the query, or nothing for now.
  virtual std::optional<Batch> next() = 0;
  /// Whether all output has been given. A LIMIT can make that so before `end`.
  virtual bool is_done() const = 0;

  virtual bool can_save() const = 0;
  virtual void save(CheckpointWriter& writer) const = 0;
  virtual void restore(CheckpointReader& reader) = 0;
};

}  // namespace tenon::runtime
