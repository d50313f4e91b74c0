#include "common/machine.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

namespace tenon {
namespace {

using std::filesystem::path;

/// The folders of the process's group and of its ancestors, for one controller. A container may
/// see its own group at the top, where the lower folders then do not exist.
std::vector<path> control_groups(const path& root, const std::string& controller) {
  std::vector<path> folders;
  std::ifstream lines(root / "proc/self/cgroup");
  // Each line is `ID:CONTROLLERS:PATH`, and the second version names no controllers.
  for (std::string id, names, own; std::getline(lines, id, ':') &&
                                   std::getline(lines, names, ':') && std::getline(lines, own);) {
    if (!names.empty() && !("," + names + ",").contains("," + controller + ",")) {
      continue;
    }
    folders.push_back(root / "sys/fs/cgroup" / names);
    for (const path& part : path(own).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

/// A file that is missing, or says `max`, sets no limit.
uint64_t limit_in(const path& file) {
  uint64_t number = 0;
  return std::ifstream(file) >> number ? number : UINT64_MAX;
}

uint64_t resource_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

size_t processors_in_quota(const path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : SIZE_MAX;
}

}  // namespace

uint64_t usable_memory(const path& root) {
  const auto installed = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  uint64_t usable = std::min({installed, resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)});
  for (const path& group : control_groups(root, "memory")) {
    usable = std::min(
        {usable, limit_in(group / "memory.max"), limit_in(group / "memory.limit_in_bytes")});
  }
  return usable;
}

size_t usable_processors(const path& root) {
  cpu_set_t allowed;
  size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : std::thread::hardware_concurrency();
  for (const path& group : control_groups(root, "cpu")) {
    count = std::min(count, processors_in_quota(group));
  }
  return std::max<size_t>(count, 1);
}

int64_t system_time() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace tenon
