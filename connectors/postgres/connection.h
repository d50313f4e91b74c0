#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <libpq-fe.h>

#include "common/error.h"
#include "connectors/postgres/settings.h"

namespace tenon::io::postgres {

/// An error[io] of the server, or of the way to it.
class ServerError : public Error {
 public:
  static constexpr std::string_view kNoPrivilege = "42501";

  /// `state` is the SQLSTATE, or empty if the server has not spoken.
  explicit ServerError(std::string message, std::string state = {})
      : Error(ErrorKind::Io, std::move(message)), state_(std::move(state)) {}

  const std::string& state() const { return state_; }
  /// Whether another attempt may succeed though nobody mends anything.
  bool is_passing() const;
  Error with_hint(std::string hint) const { return {kind(), message(), {}, std::move(hint)}; }

 private:
  std::string state_;
};

class Result {
 public:
  explicit Result(PGresult* result = nullptr) : result_(result, PQclear) {}

  const PGresult* get() const { return result_.get(); }
  bool empty() const { return PQntuples(get()) == 0; }
  /// These three are of the first row. NULL is empty, false and 0.
  std::string text(int column) const { return PQgetvalue(get(), 0, column); }
  bool flag(int column) const { return text(column) == "t"; }
  int64_t number(int column) const;
  std::vector<std::string> texts_of(int column) const;

 private:
  std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

/// Is called again and again during a wait, which it may end by throwing.
using Tend = std::function<void()>;
/// Throws runtime::Cancelled once it is wanted.
Tend stop_on(std::function<bool()> wants_stop);

std::string quoted_name(std::string_view name);

/// A session in which values are printed as ValueReader expects. It throws ServerError.
class Connection {
 public:
  enum class Mode : uint8_t { Sql, Replication };

  Connection(const Settings& settings, Tend tend, Mode mode = Mode::Sql);

  int socket() const { return PQsocket(connection_.get()); }
  int process() const { return PQbackendPID(connection_.get()); }
  int server_version() const { return PQserverVersion(connection_.get()); }
  /// Quoted for a statement.
  std::string role() const { return quoted_name(PQuser(connection_.get())); }

  /// Gives the last result, or that which begins a COPY. A replication takes no parameters.
  Result run(const std::string& sql, std::initializer_list<std::string> parameters = {});
  /// The columns of one statement, which is not run.
  Result describe(const std::string& sql);

  bool is_copying() const { return is_copying_; }
  /// The next message of a COPY, good until the next call; nothing if none has come, or will.
  std::optional<std::string_view> receive();
  void send(std::string_view message);
  /// Returns when the server has sent more, and perhaps earlier.
  void wait() const;

 private:
  void finish_connecting();
  bool is_ready(short events) const;
  Result await_result(int was_sent);
  [[noreturn]] void fail(const PGresult* error = nullptr) const;
  [[noreturn]] void fail_to_connect() const;

  std::string relation_;
  Tend tend_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  std::unique_ptr<char, decltype(&PQfreemem)> message_{nullptr, PQfreemem};
  bool is_copying_ = false;
};

}  // namespace tenon::io::postgres
