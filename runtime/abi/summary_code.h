#pragma once

#include <deque>
#include <functional>
#include <variant>

#include "common/ordering.h"
#include "runtime/abi/abi.h"
#include "runtime/abi/row_layout.h"

/// What a stage does with the output of its joins, as the runtime sees it. Columns are named by
/// their places in that output.
namespace tenon::runtime {

/// In FoldCall::groups: the key is new, and the table takes no more.
inline constexpr uint32_t kNoGroup = UINT32_MAX;

/// The arguments of the kernels that find groups and fold rows into them.
struct FoldCall {
  const ColumnView* columns = nullptr;
  /// For each tuple, its row of the columns and its group.
  const uint32_t* rows = nullptr;
  uint32_t* groups = nullptr;
  uint32_t count = 0;
  /// A row for each group: its keys, and then its states. Those past the last are zeros.
  char* table = nullptr;
  /// Its arena holds the bytes that states keep.
  CallContext* context = nullptr;

  uint64_t* hashes = nullptr;
  /// Room for kFrame slots for each key that is a string, which `hash` fills for `find`.
  StringSlot* texts = nullptr;
  /// A slot is 0, or the high half of a hash over its group plus one. A key's first slot is its
  /// hash shifted right by `shift`.
  uint64_t* slots = nullptr;
  uint64_t shift = 0;
  uint32_t group_count = 0;
  uint32_t most_groups = 0;
};

/// Gives false if a sum has overflowed, or for CallContext::has_failed.
using FoldKernel = bool (*)(FoldCall* call);

struct KeyCode {
  std::vector<size_t> columns;
  RowLayout layout;
  /// `hash` fills FoldCall::hashes, and `find` then `groups`. It adds the keys that are new, whose
  /// long strings still lie in the columns. Both take the rows in order.
  FoldKernel hash = nullptr;
  FoldKernel find = nullptr;
};

struct StateCode {
  size_t offset = 0;
  size_t bytes = 0;
  /// From `offset`, where its HeldBytes are.
  std::vector<size_t> held;
};

struct ResultCode {
  size_t offset = 0;
  Type type;
  std::function<std::optional<Datum>(const char* state)> finish;
};

struct SortCode {
  Schema inputs;
  std::vector<size_t> passed;
  std::vector<SortColumn> order;
  std::optional<uint64_t> most;
};

struct GroupCode;

/// Aggregates whose rows are folded only once all are there. Those rows have the number of their
/// group as column 0, and then `columns`. They are made distinct, or sorted, or both.
struct DeferredCode {
  std::optional<size_t> filter;
  std::vector<size_t> columns;
  std::shared_ptr<GroupCode> distinct;
  /// Its order begins with the group.
  std::optional<SortCode> sort;
  FoldKernel fold = nullptr;
};

struct GroupCode {
  Schema inputs;
  KeyCode keys;
  size_t stride = 0;
  /// Of the aggregates that are not deferred. The kernel is null if there are none.
  FoldKernel fold = nullptr;
  std::vector<StateCode> states;
  std::deque<DeferredCode> deferred;
  std::vector<ResultCode> results;
};

struct WindowCallCode {
  WindowFunction function = WindowFunction::RowNumber;
  Storage storage = Storage::Int64;
  std::vector<size_t> arguments;
  bool ignore_nulls = false;
  FrameShape frame;
  std::optional<size_t> start;
  std::optional<size_t> end;

  /// The rest is for an aggregate. Its states lie side by side, without keys.
  std::optional<size_t> filter;
  bool distinct = false;
  size_t stride = 0;
  FoldKernel fold = nullptr;
  /// Folds the state `rows[i]` into the state `groups[i]`, for each `i` in turn. May be null.
  FoldKernel merge = nullptr;
  ResultCode result;
};

struct WindowCode {
  /// It passes every input, and its order begins with the partition.
  SortCode sort;
  size_t partition_columns = 0;
  std::vector<size_t> passed;
  std::deque<WindowCallCode> calls;
};

struct OperationCode {
  /// Nothing for a stage that only passes its rows on.
  std::variant<std::monostate, GroupCode, SortCode, WindowCode> operation;
  /// Keeps the kernels alive.
  std::shared_ptr<const void> machine_code;
};

}  // namespace tenon::runtime
