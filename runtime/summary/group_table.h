#pragma once

#include "runtime/abi/summary_code.h"
#include "runtime/summary/collector.h"

namespace tenon::runtime {

/// A row for each group, numbered in order of first appearance, and a hash index of their keys.
class GroupTable {
 public:
  /// Without keys it has its one group from the start.
  GroupTable(const GroupCode& code, const Account& account);

  uint32_t size() const { return size_; }
  size_t bytes() const { return rows_.capacity() + slots_.capacity() + strings_.bytes_held(); }
  char* row(size_t group) const { return rows_.data() + (group * code_.stride); }

  /// Sets `call.hashes`, `groups` and `table` for the first `call.count` rows. A new key gets
  /// kNoGroup unless it `may_add`.
  void find(FoldCall& call, bool may_add);
  /// After the last `find`.
  void drop_index() { slots_ = {}; }

  /// The keys of the groups from `begin` to below `end`.
  Batch keys_of(size_t begin, size_t end) const;
  /// The size of the strings among the keys of a group.
  size_t text_bytes(size_t group) const;

 private:
  void make_room(size_t groups);
  void grow_index(size_t slots);
  void own_strings(size_t begin, size_t end);

  const GroupCode& code_;
  Account account_;
  Buffer rows_;
  /// The rows before this one are groups, or zeros.
  size_t cleared_ = 0;
  uint32_t size_ = 0;
  Buffer slots_;
  size_t slot_count_ = 0;
  Arena strings_;
  /// See FoldCall::texts.
  Buffer texts_;
};

}  // namespace tenon::runtime
