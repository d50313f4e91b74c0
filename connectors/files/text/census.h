#pragma once

#include <cstdint>

#include "connectors/files/text/trails.h"

namespace tenon::io {

enum class Occasion : uint8_t { Start, Restart, Running };

/// Finds which of the listed files each trail has become, and queues whatever has text to read.
/// Those from `first_rotated` on are only named after files of the set.
///
/// A file continues a trail if it has the text that the trail has passed, and no other file still
/// does. Names and inodes only say where to look first. Returns whether something waits for time to
/// pass. At a restart, throws error[checkpoint] for a file that was changed in another way.
bool take_census(Trails& trails, const Listing& listing, size_t first_rotated, Occasion occasion);

}  // namespace tenon::io
