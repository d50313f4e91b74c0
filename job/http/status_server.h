#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace httplib {
class Server;
}

namespace tenon::job {

struct Snapshot;

/// Answers `/metrics`, `/ready` and `/healthz` from threads of its own, and changes nothing.
class StatusServer {
 public:
  /// `address` is `HOST:PORT`, or a port of loopback. Throws error[usage] or error[io].
  StatusServer(const std::string& address, std::function<Snapshot()> look);
  StatusServer(const StatusServer&) = delete;
  StatusServer& operator=(const StatusServer&) = delete;
  ~StatusServer();

  /// With the port that the system chose for port 0.
  const std::string& url() const { return url_; }

 private:
  void add_pages();

  std::function<Snapshot()> look_;
  std::unique_ptr<httplib::Server> server_;
  std::string url_;
  std::jthread thread_;
};

}  // namespace tenon::job
