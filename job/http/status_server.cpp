#include "job/http/status_server.h"

#include <cerrno>
#include <charconv>
#include <cstring>
#include <utility>

#include <fmt/format.h>
#include <httplib.h>

#include "common/error.h"
#include "common/names.h"
#include "job/status/snapshot.h"

namespace tenon::job {
namespace {

constexpr const char* kPlainText = "text/plain; charset=utf-8";
/// A client that stalls holds up the end of the job for no longer.
constexpr std::chrono::seconds kClientPatience{2};
constexpr size_t kLongestBody = 1024;

struct Address {
  std::string host = "127.0.0.1";
  uint16_t port = 0;
};

Address parse_address(std::string_view text) {
  Address address;
  const size_t colon = text.rfind(':');
  const std::string_view port = colon == std::string_view::npos ? text : text.substr(colon + 1);
  bool is_valid = true;
  if (colon != std::string_view::npos) {
    const std::string_view host = text.substr(0, colon);
    const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
    address.host = is_bracketed ? host.substr(1, host.size() - 2) : host;
    is_valid = !address.host.empty() && (is_bracketed || !host.contains(':'));
  }
  const auto [end, problem] = std::from_chars(port.begin(), port.end(), address.port);
  if (!is_valid || problem != std::errc() || end != port.end()) {
    throw Error(ErrorKind::Usage, "--listen takes PORT or HOST:PORT", {},
                "9464 is for this machine alone; 0.0.0.0:9464 and [::]:9464 are for any");
  }
  return address;
}

void answer(httplib::Response& response, bool is_well, const std::string& text) {
  response.status = is_well ? httplib::OK_200 : httplib::ServiceUnavailable_503;
  response.set_content(text, kPlainText);
}

}  // namespace

StatusServer::StatusServer(const std::string& address, std::function<Snapshot()> look)
    : look_(std::move(look)), server_(std::make_unique<httplib::Server>()) {
  const auto [host, wanted_port] = parse_address(address);
  add_pages();
  server_->set_keep_alive_max_count(1)
      .set_keep_alive_timeout(kClientPatience.count())
      .set_read_timeout(kClientPatience)
      .set_write_timeout(kClientPatience)
      .set_payload_max_length(kLongestBody);
  // By default two jobs could share a port, and each would answer for the other.
  server_->set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  errno = 0;
  int port = wanted_port;
  if (port == 0) {
    port = server_->bind_to_any_port(host);
  } else if (!server_->bind_to_port(host, port)) {
    port = -1;
  }
  if (port < 0) {
    throw Error(ErrorKind::Io,
                fmt::format("cannot listen on {}: {}", printable(address),
                            errno != 0 ? std::strerror(errno) : "the host is not known"));
  }
  url_ = fmt::format("http://{}:{}", host.contains(':') ? '[' + host + ']' : host, port);
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  server_->wait_until_ready();
}

StatusServer::~StatusServer() {
  server_->stop();
}

void StatusServer::add_pages() {
  using httplib::Request;
  using httplib::Response;
  server_->Get("/metrics", [this](const Request& /*request*/, Response& response) {
    response.set_content(look_().to_prometheus(), "text/plain; version=0.0.4; charset=utf-8");
  });
  server_->Get("/ready", [this](const Request& /*request*/, Response& response) {
    const Snapshot now = look_();
    answer(response, now.is_ready,
           now.is_ready ? "ready\n" : fmt::format("waiting for {}\n", printable(now.wait)));
  });
  server_->Get("/healthz", [this](const Request& /*request*/, Response& response) {
    const std::string stalls = look_().stalls();
    answer(response, stalls.empty(), stalls.empty() ? "ok\n" : stalls);
  });
}

}  // namespace tenon::job
