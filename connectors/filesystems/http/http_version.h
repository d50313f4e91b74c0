#pragma once

#include <memory>
#include <string>

#include "connectors/filesystems/http/http_client.h"
#include "connectors/filesystems/remote/remote_object.h"

namespace tenon::io {

struct HttpAddress {
  std::shared_ptr<HttpClient> client;
  std::string url;
  /// The URL without its secrets.
  std::string name;
};

/// What a URL gave when it was looked at.
struct HttpVersion {
  HttpReply reply;
  /// Null if there was no such file.
  std::shared_ptr<RemoteObject> object;
};

/// Asks for the start of the file, never by HEAD, which signed URLs and some servers refuse.
/// Unless the reply shows that further ranges will be of the same version, all of it is copied.
/// Gives `known` again if the file is still that.
HttpVersion look_at(const HttpAddress& address, const HttpVersion& known);

}  // namespace tenon::io
