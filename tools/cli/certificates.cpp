#include "tools/cli/certificates.h"

#include <array>
#include <cstdlib>

#include <unistd.h>

namespace tenon::cli {

void trust_system_certificates() {
  constexpr std::array kBundles = {
      "/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch
      "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat, Amazon Linux
      "/etc/ssl/ca-bundle.pem",              // SUSE
      "/etc/ssl/cert.pem",
  };
  for (const char* bundle : kBundles) {
    if (::access(bundle, R_OK) == 0) {
      ::setenv("SSL_CERT_FILE", bundle, /*replace=*/0);
      return;
    }
  }
}

}  // namespace tenon::cli
