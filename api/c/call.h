#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "tenon/tenon.h"

/// What stands behind the C interface.
namespace tenon::host {

/// The host's way to stop one call.
struct Interrupt {
  tenon_interrupt_fn ask = nullptr;
  void* context = nullptr;
};

/// Counts how often a query has been cancelled.
using CancelCount = std::atomic<uint64_t>;

/// What can stop a piece of work: the interrupt, and any cancel after the work was asked for.
struct StopToken {
  Interrupt interrupt;
  const CancelCount* cancels = nullptr;
  uint64_t cancels_before = 0;

  bool cancelled() const {
    return cancels != nullptr && cancels->load(std::memory_order_relaxed) != cancels_before;
  }
};

/// Marks the calling thread as being inside the library.
///
/// A child of `fork` has only the forking thread. If another was inside, the locks that it held
/// (tenon's, LLVM's, ANTLR's) stay locked for good, so every Call in such a child throws.
class Call {
 public:
  explicit Call(const StopToken& token = {});
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  /// Whether the calling thread's innermost Call should stop.
  static bool should_stop();
  /// Throws runtime::Cancelled if so.
  static void check();

  /// Says that the innermost Call will hold its query's state while the host's callbacks run. Until
  /// it ends, this thread's Calls on that query throw error[usage] rather than wait for it.
  static void hold_query();

 private:
  struct Thread;
  static Thread& this_thread();
  bool is_query_held() const;

  StopToken token_;
  Thread& thread_;
  Call* outer_;
  bool stopping_ = false;
  bool holds_query_ = false;
};

/// Whether this is a child of `fork` in which no lock may be taken.
bool locks_are_lost();

const char* last_message();
void set_last_message(std::string message);

/// Call in a `catch` block: sets the last message, and gives the status. `sql` is what spans in the
/// error point into.
tenon_status report_failure(std::string_view sql = {}) noexcept;

const char* status_name(tenon_status status);

}  // namespace tenon::host
