#pragma once

#include <optional>
#include <vector>

#include "common/column.h"
#include "runtime/abi/frame.h"
#include "runtime/exec/task.h"

namespace tenon::runtime {

/// The columns that a pipeline reads, as kernels see them.
class ColumnViews {
 public:
  explicit ColumnViews(const PipelineCode& code)
      : columns_(code.columns), views_(columns_.empty() ? 0 : columns_.back() + 1) {}

  /// Makes row `begin` of the batch their row 0.
  void point_at(const Batch& batch, size_t begin);
  const ColumnView* data() const { return views_.data(); }

 private:
  const std::vector<size_t>& columns_;
  std::vector<ColumnView> views_;
};

/// What every kernel of a pipeline reads beside its frame.
struct KernelInputs {
  const ColumnView* columns = nullptr;
  const TableView* const* tables = nullptr;
  /// See Call::string_limit.
  size_t string_limit = SIZE_MAX;
  const ValueArray* const* items = nullptr;
  /// As CallContext::now.
  int64_t now = 0;
};

/// Throws what a function of generated code could not.
[[noreturn]] void throw_failure(CallContext& context);

/// A kernel's arguments, with the memory that its functions use.
class KernelCall {
 public:
  /// Points the call at a frame. The strings of earlier calls stay until `forget_strings`.
  Call& begin(const KernelInputs& inputs, const Frame& frame);
  Call& operator*() { return call_; }
  Call* operator->() { return &call_; }

  size_t string_bytes() const { return functions_.arena.bytes_used(); }
  void forget_strings() {
    functions_.arena.clear();
    functions_.long_json.reset();
    call_.strings_at_pause = 0;
  }
  /// Puts the strings so far out of the reach of `forget_strings`, in place of those kept before.
  void keep_strings() { std::swap(functions_.arena, kept_); }

  /// What a kernel's status means for the window. Throws what CallContext::failure holds.
  std::optional<Stop> stop_for(Status status, const Frame& frame);

 private:
  Call call_;
  CallContext functions_;
  Arena kept_;
};

}  // namespace tenon::runtime
