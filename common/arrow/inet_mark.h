#pragma once

namespace tenon::arrow_c {

/// Arrow has no type for addresses, so an INET leaves as utf8. In the command line's Arrow output
/// its field has this key in its metadata.
inline constexpr const char* kInetMark = "tenon.inet";

}  // namespace tenon::arrow_c
