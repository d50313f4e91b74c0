#include "connectors/postgres/connection.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>

#include "common/names.h"
#include "common/text/numbers.h"
#include "connectors/bytes/byte_scan.h"
#include "runtime/events/reports.h"

namespace tenon::io::postgres {
namespace {

constexpr int kTendMilliseconds = 50;

/// The timeouts go, as in pg_dump: a reading lasts for as long as the output holds it back.
constexpr const char* kSessionSettings = R"(
    SELECT set_config(name, value, false)
    FROM (VALUES ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('TimeZone', 'UTC'),
                 ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('statement_timeout', '0'),
                 ('transaction_timeout', '0'), ('idle_session_timeout', '0'),
                 ('idle_in_transaction_session_timeout', '0')) AS wanted(name, value)
    WHERE current_setting(name, true) IS NOT NULL)";

PGconn* start_connecting(const std::string& url, Connection::Mode mode) {
  // The URL overrides those before it, and those after it override the URL.
  const auto options = std::to_array<std::pair<const char*, const char*>>(
      {{"fallback_application_name", "tenon"},
       {"connect_timeout", "10"},
       {"keepalives_idle", "30"},
       {"keepalives_interval", "10"},
       {"tcp_user_timeout", "60000"},
       {"dbname", url.c_str()},
       {"client_encoding", "UTF8"},
       {"replication", mode == Connection::Mode::Replication ? "database" : "false"},
       {nullptr, nullptr}});
  const auto names = options | std::views::keys | std::ranges::to<std::vector>();
  const auto values = options | std::views::values | std::ranges::to<std::vector>();
  return PQconnectStartParams(names.data(), values.data(), 1);
}

/// libpq heeds it only in calls that cannot be stopped. 0 means none.
int connect_timeout_of(PGconn* connection) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(PQconninfo(connection),
                                                                             PQconninfoFree);
  for (const PQconninfoOption* option = options.get(); options && option->keyword; ++option) {
    if (option->keyword == std::string_view("connect_timeout") && option->val != nullptr) {
      return parse_integer<int>(option->val).value_or(0);
    }
  }
  return 0;
}

/// Without the lines in which libpq guesses at a cause, or names the server's source code.
std::string as_one_line(std::string_view message) {
  std::vector<std::string_view> lines;
  for (const auto part : std::views::split(message, '\n')) {
    const std::string_view line(part);
    if (!line.empty() && !line.starts_with('\t') && !line.starts_with("LOCATION:") &&
        !std::ranges::contains(lines, line)) {
      lines.push_back(line);
    }
  }
  return printable(fmt::to_string(fmt::join(lines, "; ")));
}

/// A failed connection has no result, so its SQLSTATE is cut from `FATAL:  28P01: ...`.
std::string take_state(std::string& message) {
  constexpr size_t kLength = 5;
  std::string state;
  for (size_t at = 0; (at = message.find(":  ", at)) != std::string::npos;) {
    at += 3;
    if (at + kLength < message.size() && is_digit(message[at]) && message[at + kLength] == ':') {
      state = message.substr(at, kLength);
      message.erase(at - 1, kLength + 2);
    }
  }
  return state;
}

}  // namespace

bool ServerError::is_passing() const {
  // A broken connection, a conflict, too many connections, a busy slot, and a shutdown.
  constexpr auto kPassing = std::to_array<std::string_view>({"08", "40", "53300", "55006", "57"});
  return state_.empty() ||
         std::ranges::any_of(kPassing, [&](auto start) { return state_.starts_with(start); });
}

int64_t Result::number(int column) const {
  return parse_integer<int64_t>(text(column)).value_or(0);
}

std::vector<std::string> Result::texts_of(int column) const {
  std::vector<std::string> texts(PQntuples(get()));
  for (size_t row = 0; row < texts.size(); ++row) {
    texts[row] = PQgetvalue(get(), static_cast<int>(row), column);
  }
  return texts;
}

Tend stop_on(std::function<bool()> wants_stop) {
  return [wants_stop = std::move(wants_stop)] {
    if (wants_stop()) {
      throw runtime::Cancelled{};
    }
  };
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) {
    quoted.append(c == '"' ? 2 : 1, c);
  }
  return quoted + '"';
}

Connection::Connection(const Settings& settings, Tend tend, Mode mode)
    : relation_(settings.relation), tend_(std::move(tend)) {
  connection_.reset(start_connecting(settings.url, mode));
  PQsetNoticeProcessor(
      connection_.get(), [](void* /*argument*/, const char* /*notice*/) {}, nullptr);
  PQsetErrorVerbosity(connection_.get(), PQERRORS_VERBOSE);
  finish_connecting();
  PQsetErrorVerbosity(connection_.get(), PQERRORS_TERSE);
  run(kSessionSettings);
}

void Connection::finish_connecting() {
  using std::chrono::steady_clock;
  const std::chrono::seconds timeout(connect_timeout_of(connection_.get()));
  const steady_clock::time_point deadline = steady_clock::now() + timeout;
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;) {
    if (state == PGRES_POLLING_FAILED || PQstatus(connection_.get()) == CONNECTION_BAD) {
      fail_to_connect();
    }
    if (is_ready(state == PGRES_POLLING_READING ? POLLIN : POLLOUT)) {
      state = PQconnectPoll(connection_.get());
    } else if (timeout.count() > 0 && steady_clock::now() >= deadline) {
      throw ServerError(fmt::format("cannot connect to the database of {}: no answer in {} s",
                                    relation_, timeout.count()));
    }
  }
}

bool Connection::is_ready(short events) const {
  pollfd wanted{.fd = socket(), .events = events};
  if (::poll(&wanted, 1, kTendMilliseconds) > 0) {
    return true;
  }
  tend_();
  return false;
}

void Connection::wait() const {
  is_ready(POLLIN);
}

Result Connection::run(const std::string& sql, std::initializer_list<std::string> parameters) {
  if (parameters.size() == 0) {
    return await_result(PQsendQuery(connection_.get(), sql.c_str()));
  }
  const auto values =
      parameters | std::views::transform(&std::string::c_str) | std::ranges::to<std::vector>();
  return await_result(PQsendQueryParams(connection_.get(), sql.c_str(),
                                        static_cast<int>(values.size()), nullptr, values.data(),
                                        nullptr, nullptr, 0));
}

Result Connection::describe(const std::string& sql) {
  await_result(PQsendPrepare(connection_.get(), "", sql.c_str(), 0, nullptr));
  return await_result(PQsendDescribePrepared(connection_.get(), ""));
}

Result Connection::await_result(int was_sent) {
  if (was_sent == 0) {
    fail();
  }
  Result last;
  Result error;
  while (!is_copying_) {
    while (PQisBusy(connection_.get()) != 0) {
      if (is_ready(POLLIN) && PQconsumeInput(connection_.get()) == 0) {
        fail(error.get());
      }
    }
    Result next(PQgetResult(connection_.get()));
    if (next.get() == nullptr) {
      break;
    }
    const ExecStatusType status = PQresultStatus(next.get());
    if (status == PGRES_COPY_IN) {
      throw ServerError(fmt::format("the database of {} has ended the replication", relation_));
    }
    is_copying_ = status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH;
    (status == PGRES_FATAL_ERROR && error.get() == nullptr ? error : last) = std::move(next);
  }
  if (error.get() != nullptr) {
    fail(error.get());
  }
  return last;
}

std::optional<std::string_view> Connection::receive() {
  message_.reset();
  char* message = nullptr;
  int size = PQgetCopyData(connection_.get(), &message, 1);
  if (size == 0) {
    if (PQconsumeInput(connection_.get()) == 0) {
      fail();
    }
    size = PQgetCopyData(connection_.get(), &message, 1);
  }
  if (size > 0) {
    message_.reset(message);
    return std::string_view(message, size);
  }
  if (size < 0) {
    is_copying_ = false;
    await_result(size == -1 ? 1 : 0);
  }
  return std::nullopt;
}

void Connection::send(std::string_view message) {
  if (PQputCopyData(connection_.get(), message.data(), static_cast<int>(message.size())) != 1 ||
      PQflush(connection_.get()) != 0) {
    fail();
  }
}

void Connection::fail(const PGresult* error) const {
  const char* state = PQresultErrorField(error, PG_DIAG_SQLSTATE);
  if (state == nullptr) {
    throw ServerError(fmt::format("lost the connection to the database of {}: {}", relation_,
                                  as_one_line(PQerrorMessage(connection_.get()))));
  }
  const char* words = PQresultErrorField(error, PG_DIAG_MESSAGE_PRIMARY);
  throw ServerError(fmt::format("the database of {} says: {}", relation_,
                                as_one_line(words == nullptr ? state : words)),
                    state);
}

void Connection::fail_to_connect() const {
  constexpr std::string_view kBadPassword = "28P01";
  std::string words = as_one_line(PQerrorMessage(connection_.get()));
  std::string state = take_state(words);
  if (PQconnectionNeedsPassword(connection_.get()) != 0) {
    state = kBadPassword;
  }
  throw ServerError(fmt::format("cannot connect to the database of {}: {}", relation_, words),
                    state);
}

}  // namespace tenon::io::postgres
