#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

/// What the process may use of the machine. `root` is where /proc and /sys are found.
namespace tenon {

/// The least of the installed memory, the resource limits, and the limits of the process's control
/// group and of those above it.
uint64_t usable_memory(const std::filesystem::path& root = "/");

/// The processors that it may run on, or fewer under a quota of those groups.
size_t usable_processors(const std::filesystem::path& root = "/");

/// In microseconds from 1970.
int64_t system_time();

}  // namespace tenon
