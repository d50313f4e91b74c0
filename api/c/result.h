#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <variant>

#include "api/c/query.h"

namespace tenon::host {

/// One input on its way through a query, event by event.
class Result {
 public:
  /// A single event, a host's rows, or a bounded source of which only the rows count.
  using Events =
      std::variant<std::optional<runtime::Event>, ArrowRows, std::unique_ptr<runtime::Source>>;

  /// What a LIMIT counts, and a summary sums up.
  enum class Extent : uint8_t { PartOfStream, WholeInput };

  Result(std::shared_ptr<Query> query, size_t port, Events events,
         Extent extent = Extent::PartOfStream);

  const Query& query() const { return *query_; }
  const StopToken& stop_token() const { return stop_token_; }
  uint64_t taken() const { return taken_before_ + (run_ ? run_->taken() : 0); }
  bool done() const { return done_; }
  /// As tenon_result_timeout.
  int64_t timeout() const { return timeout_; }

  /// The next output, or nothing at the end and during a wait. A failure is thrown again by each
  /// later call, so that no caller can skip the rows that it cost.
  std::optional<Batch> next();
  /// The same, as tenon_result_next gives it.
  tenon_status next(ArrowArray* out);

 private:
  std::optional<runtime::Event> next_event();
  std::optional<Batch> advance();
  template <typename Action>
  auto remembering_failure(Action action);

  // The events borrow from the query, so it is destroyed last.
  std::shared_ptr<Query> query_;
  StopToken stop_token_;
  size_t port_;
  Events events_;
  /// Null where the engine's own count.
  std::shared_ptr<runtime::Limits> limits_;
  std::shared_ptr<runtime::Sequel> sequel_;
  bool has_sent_end_ = false;
  std::optional<runtime::Run> run_;
  uint64_t taken_before_ = 0;
  int64_t timeout_ = -1;
  bool done_ = false;
  bool busy_ = false;
  std::exception_ptr failure_;
};

/// Says why driving rows are not taken, in the status and in the last message.
tenon_status report_wait(const runtime::Engine& engine);

}  // namespace tenon::host
