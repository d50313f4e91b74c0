#include "api/c/call.h"

#include <algorithm>
#include <array>
#include <utility>

#include <pthread.h>

#include "common/error.h"
#include "common/invariant.h"
#include "frontend/parser.h"
#include "runtime/events/reports.h"

namespace tenon::host {
namespace {

/// Threads that are inside the library, counted on several cache lines so that they do not contend.
struct alignas(64) Occupancy {
  std::atomic<uint32_t> calls{0};
};
constinit std::array<Occupancy, 32> occupancy;
constinit std::atomic<size_t> threads_seen{0};
constinit std::atomic<bool> lost_locks{false};

[[gnu::constructor]] void watch_for_fork() {
  pthread_atfork(nullptr, nullptr, [] {
    if (std::ranges::any_of(occupancy, [](const Occupancy& slot) { return slot.calls != 0; })) {
      lost_locks = true;
    }
  });
}

struct Message {
  std::string text;
  /// Stands in when there is no memory for the text.
  const char* fixed = nullptr;
};
thread_local Message message;

struct StatusInfo {
  tenon_status status;
  const char* name;
};
constexpr std::array<StatusInfo, 17> kStatuses{{
    {TENON_OK, "ok"},
    {TENON_DONE, "done"},
    {TENON_GATE_CLOSED, "gate_closed"},
    {TENON_AWAITING_WATERMARK, "awaiting_watermark"},
    {TENON_AWAITING_MATCH, "awaiting_match"},
    {TENON_ERROR_SYNTAX, "syntax"},
    {TENON_ERROR_BINDER, "binder"},
    {TENON_ERROR_UNSUPPORTED, "unsupported"},
    {TENON_ERROR_USAGE, "usage"},
    {TENON_ERROR_TRAP, "trap"},
    {TENON_ERROR_CARDINALITY, "cardinality"},
    {TENON_ERROR_INPUT, "input"},
    {TENON_ERROR_IO, "io"},
    {TENON_ERROR_LIMIT, "limit"},
    {TENON_ERROR_CHECKPOINT, "checkpoint"},
    {TENON_ERROR_INTERNAL, "internal"},
    {TENON_ERROR_CANCELLED, "cancelled"},
}};

tenon_status status_of(ErrorKind kind) {
  const auto* found = std::ranges::find(kStatuses, name_of(kind), &StatusInfo::name);
  return found != kStatuses.end() ? found->status : TENON_ERROR_INTERNAL;
}

tenon_status describe_failure(std::string_view sql) {
  try {
    throw;
  } catch (const runtime::Cancelled&) {
    set_last_message("error[cancelled]: the call was cancelled");
    return TENON_ERROR_CANCELLED;
  } catch (...) {
    const Error error = current_error();
    std::string text = error.render(error.span() ? frontend::hide_option_values(sql) : "");
    text.erase(text.find_last_not_of('\n') + 1);
    set_last_message(std::move(text));
    return status_of(error.kind());
  }
}

}  // namespace

struct Call::Thread {
  Call* innermost = nullptr;
  Occupancy* slot = nullptr;
  bool in_interrupt = false;
};

Call::Thread& Call::this_thread() {
  constinit static thread_local Thread thread;
  return thread;
}

Call::Call(const StopToken& token)
    : token_(token), thread_(this_thread()), outer_(thread_.innermost) {
  if (locks_are_lost()) {
    throw Error(ErrorKind::Usage,
                "this process was forked while a call to tenon was in progress, so it cannot use "
                "tenon",
                {}, "fork while no thread is in tenon, or start the process with exec");
  }
  if (thread_.in_interrupt) {
    throw Error(ErrorKind::Usage, "tenon was called from its own interrupt callback");
  }
  if (is_query_held()) {
    throw Error(ErrorKind::Usage, "a query was called from its own checkpoint's writer or reader");
  }
  if (thread_.slot == nullptr) {
    thread_.slot = &occupancy[threads_seen++ % occupancy.size()];
  }
  thread_.slot->calls.fetch_add(1, std::memory_order_acquire);
  thread_.innermost = this;
}

Call::~Call() {
  thread_.innermost = outer_;
  thread_.slot->calls.fetch_sub(1, std::memory_order_release);
}

/// A query is known by its count of cancels.
bool Call::is_query_held() const {
  for (const Call* call = outer_; call != nullptr; call = call->outer_) {
    if (call->holds_query_ && call->token_.cancels == token_.cancels) {
      return true;
    }
  }
  return false;
}

void Call::hold_query() {
  Call* call = this_thread().innermost;
  invariant(call != nullptr && call->token_.cancels != nullptr, "only a Call on a query holds one");
  call->holds_query_ = true;
}

bool Call::should_stop() {
  Thread& thread = this_thread();
  Call* call = thread.innermost;
  if (call == nullptr) {
    return false;
  }
  const Interrupt& interrupt = call->token_.interrupt;
  if (!call->stopping_ && interrupt.ask != nullptr) {
    thread.in_interrupt = true;
    call->stopping_ = interrupt.ask(interrupt.context) != 0;
    thread.in_interrupt = false;
  }
  return call->stopping_ || call->token_.cancelled();
}

void Call::check() {
  if (should_stop()) {
    throw runtime::Cancelled{};
  }
}

bool locks_are_lost() {
  return lost_locks.load(std::memory_order_relaxed);
}

const char* last_message() {
  return message.fixed != nullptr ? message.fixed : message.text.c_str();
}

void set_last_message(std::string text) {
  message = {.text = std::move(text)};
}

tenon_status report_failure(std::string_view sql) noexcept {
  try {
    return describe_failure(sql);
  } catch (...) {
    message.fixed = "error[limit]: out of memory";
    return TENON_ERROR_LIMIT;
  }
}

const char* status_name(tenon_status status) {
  const auto* found = std::ranges::find(kStatuses, status, &StatusInfo::status);
  return found != kStatuses.end() ? found->name : "unknown";
}

}  // namespace tenon::host
