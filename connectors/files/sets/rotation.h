#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "connectors/filesystems/filesystem.h"
#include "connectors/warnings.h"

/// The names that logrotate and its like give to files. A name is only ever a reason to compare
/// contents, or to read one file before another.
namespace tenon::io {

/// `app.log` for `app.log.1`, `app.log.2.gz` and `app.log-20260131`. Any other path stays.
std::string_view unrotated_name(std::string_view path);

inline bool has_rotated_name(std::string_view path) {
  return unrotated_name(path).size() < path.size();
}

/// Whether `copy` is named as a copy of `original` would be, in whatever folder: `app.log.1.gz` for
/// `app.log.1` and for `app.log`, and `app-2.log` for `app.log`.
bool are_kin(std::string_view copy, std::string_view original);

/// Finds the listed files after which another is named.
class Originals {
 public:
  /// `files` must outlive it.
  explicit Originals(const std::vector<ListedFile>& files);

  /// Those of other folders count only where few have the name, as each may have to be opened.
  std::vector<const ListedFile*> of(std::string_view copy) const;

 private:
  /// By name, and then by path.
  std::unordered_map<std::string_view, std::map<std::string_view, const ListedFile*>> files_;
};

/// For a file that is passed over as far as it has the text that was read from another.
void warn_of_copy(Warnings& warnings, std::string_view copy, std::string_view original);

}  // namespace tenon::io
