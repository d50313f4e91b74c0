#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connectors/formats/avro/registry_settings.h"
#include "connectors/host.h"

namespace tenon::io::avro {

struct RegistryReply {
  long status = 0;
  std::string body;
};

/// Makes requests of a schema registry, and waits for as long as it is away.
class RegistryClient {
 public:
  RegistryClient(RegistrySettings settings, Host host);

  const RegistrySettings& settings() const { return settings_; }
  /// `the registry http://host of orders`
  std::string title() const;

  /// A POST if there is a `body`. Throws error[io] if trying again cannot help, or on a stop.
  RegistryReply ask(const std::string& path, const std::string& body = {});
  /// `text` as one segment of a path.
  std::string escaped(std::string_view text) const;

 private:
  void set_options(const std::string& path, const std::string& body, RegistryReply& reply);
  void pause() const;

  RegistrySettings settings_;
  Host host_;
  /// libcurl's handle, and the headers of each request.
  std::shared_ptr<void> handle_;
  std::shared_ptr<void> headers_;
};

}  // namespace tenon::io::avro
