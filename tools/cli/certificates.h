#pragma once

namespace tenon::cli {

/// OpenSSL looks for certificate authorities where it was built, and a package is used elsewhere.
/// This sets SSL_CERT_FILE to the system's, unless it is set. Call it before any thread starts.
void trust_system_certificates();

}  // namespace tenon::cli
