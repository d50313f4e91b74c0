#pragma once

#include <string>

namespace tenon::cache {

/// Removes this user's entries that have not been used for a week, and drafts that were abandoned.
/// While the entries take more room than the disk has left, those that were used longest ago go
/// too. It touches no other file, and passes over what it cannot remove.
void sweep(const std::string& folder);

}  // namespace tenon::cache
