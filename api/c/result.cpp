#include "api/c/result.h"

#include <array>
#include <utility>

#include "common/arrow/export.h"
#include "common/error.h"

namespace tenon::host {
namespace {

using runtime::Event;
using runtime::EventKind;

/// Passing on a source's signals would end the stream, and the query is to run again.
std::optional<Event> next_rows(runtime::Source& source) {
  for (;;) {
    std::optional<Event> event = source.poll();
    if (!event || event->kind == EventKind::End) {
      return std::nullopt;
    }
    if (event->kind == EventKind::Rows) {
      return event;
    }
  }
}

}  // namespace

Result::Result(std::shared_ptr<Query> query, size_t port, Events events, Extent extent)
    : query_(std::move(query)),
      stop_token_(query_->stop_token()),
      port_(port),
      events_(std::move(events)) {
  if (!std::holds_alternative<std::unique_ptr<runtime::Source>>(events_)) {
    query_->check_takes_rows(port);
  }
  if (extent == Extent::WholeInput) {
    sequel_ = query_->engine().new_sequel();
    limits_ = sequel_ || query_->over_tables_alone() ? query_->engine().new_limits() : nullptr;
  }
}

std::optional<Event> Result::next_event() {
  if (auto* rows = std::get_if<ArrowRows>(&events_)) {
    return rows->poll();
  }
  if (auto* event = std::get_if<std::optional<Event>>(&events_)) {
    return std::exchange(*event, std::nullopt);
  }
  return next_rows(*std::get<std::unique_ptr<runtime::Source>>(events_));
}

std::optional<Batch> Result::advance() {
  while (!done_) {
    if (stop_token_.cancelled() && !(run_ && run_->is_failing())) {
      throw runtime::Cancelled{};
    }
    if (!run_) {
      std::optional<Event> event = next_event();
      if (!event && sequel_ && !std::exchange(has_sent_end_, true)) {
        event = Event{.kind = EventKind::End};
      }
      if (!event) {
        break;
      }
      run_ = query_->engine().offer(port_, std::move(*event), limits_, sequel_);
    }
    query_->tick();
    if (std::optional<Batch> batch = run_->next()) {
      return batch;
    }
    if (!run_->done()) {
      return std::nullopt;
    }
    done_ = run_->limit_reached();
    taken_before_ += run_->taken();
    run_.reset();
  }
  done_ = true;
  return std::nullopt;
}

template <typename Action>
auto Result::remembering_failure(Action action) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  // The host's stream of input is pulled from here, and may call back.
  if (std::exchange(busy_, true)) {
    throw Error(ErrorKind::Usage, "the result is already being read");
  }
  try {
    auto outcome = action();
    busy_ = false;
    return outcome;
  } catch (...) {
    failure_ = std::current_exception();
    taken_before_ = taken();
    run_.reset();
    throw;
  }
}

std::optional<Batch> Result::next() {
  return remembering_failure([this] { return advance(); });
}

tenon_status Result::next(ArrowArray* out) {
  return remembering_failure([&]() -> tenon_status {
    timeout_ = -1;
    if (std::optional<Batch> batch = advance()) {
      arrow_c::export_batch(query_->output(), std::move(*batch), out, query_->text_form());
      return TENON_OK;
    }
    const tenon_status status = done_ ? TENON_DONE : report_wait(query_->engine());
    if (status == TENON_AWAITING_MATCH) {
      timeout_ = query_->engine().match_timeout().value_or(0);
    }
    return status;
  });
}

tenon_status report_wait(const runtime::Engine& engine) {
  // Another thread may have ended the wait by now.
  const runtime::Wait wait = engine.waiting_for().value_or(
      runtime::Wait{.description = "a build side was not ready; it may be now"});
  set_last_message(wait.description);
  constexpr std::array kStatuses = {TENON_GATE_CLOSED, TENON_AWAITING_WATERMARK,
                                    TENON_AWAITING_MATCH};
  return kStatuses[std::to_underlying(wait.kind)];
}

}  // namespace tenon::host
