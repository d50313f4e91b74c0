#pragma once

#include "common/counted.h"
#include "runtime/summary/records.h"

namespace tenon::runtime {

struct OrderedRecord {
  /// Eight bytes of its key, as a number.
  uint64_t word = 0;
  const char* record = nullptr;
};

/// The records of a log that has not spilled, by their keys. Ties keep their order. It takes twice
/// the memory of its result meanwhile.
Counted<OrderedRecord> order_records(const RecordLog& log, const Workspace& workspace);

/// Gives the records of sorted logs in order. A tie goes to the earlier log.
class RecordMerger {
 public:
  explicit RecordMerger(std::span<const RecordLog> runs);

  /// Null at the end. It lasts until the next is asked for.
  const char* next();

 private:
  struct Cursor {
    std::string_view key;
    const char* record;
    size_t run;
  };

  static bool is_later(const Cursor& left, const Cursor& right) {
    return std::tie(left.key, left.run) > std::tie(right.key, right.run);
  }
  void advance(size_t run);

  std::vector<RecordLog::Reader> readers_;
  std::vector<Cursor> heap_;
  /// The run of the record that was given last.
  std::optional<size_t> given_;
};

}  // namespace tenon::runtime
