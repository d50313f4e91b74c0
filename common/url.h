#pragma once

#include <string>
#include <string_view>

/// A URL's user, password and query may be secrets, so only the rest of it is ever shown or saved.
namespace tenon {

/// Whether `path` begins with a scheme and `://`.
bool is_url(std::string_view path);

/// `https://host/a.csv` for `https://me:word@host/a.csv?sig=1`. Any other path stays as it is, and
/// so does a `?` that is a wildcard of an `s3://` glob.
std::string shown_path(std::string_view path);

/// The same for each item of a list option.
std::string shown_paths(std::string_view list);

/// Puts `*` for each byte of the secrets of the `http://`, `https://` and `s3://` URLs in `text`.
std::string hide_url_secrets(std::string text);

}  // namespace tenon
