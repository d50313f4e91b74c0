#include "common/text/zone.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <sys/stat.h>

#include "common/names.h"
#include "common/text/calendar.h"
#include "common/text/scanner.h"
#include "common/text/zone_database.h"

namespace tenon {
namespace {

int64_t whole_seconds(Int128 micros) {
  if (micros == static_cast<int64_t>(micros)) [[likely]] {
    return floor_div(static_cast<int64_t>(micros), kMicrosPerSecond);
  }
  return static_cast<int64_t>(micros / kMicrosPerSecond);
}

class LoadedZone final : public Zone {
 public:
  LoadedZone(std::string name, absl::TimeZone rules) : name_(std::move(name)), rules_(rules) {}

  const std::string& name() const override { return name_; }

  int64_t offset_at(Int128 instant) const override {
    return rules_.At(absl::FromUnixSeconds(whole_seconds(instant))).offset * kMicrosPerSecond;
  }

  Int128 instant_of(Int128 local) const override {
    const int64_t seconds = whole_seconds(local);
    const absl::TimeZone::TimeInfo found = rules_.At(absl::CivilSecond(1970) + seconds);
    const int64_t instant = absl::ToUnixSeconds(std::max(found.pre, found.post));
    return local + (Int128{instant - seconds} * kMicrosPerSecond);
  }

  int64_t spread() const override {
    absl::Time time = absl::InfinitePast();
    int least = rules_.At(absl::FromUnixSeconds(INT32_MIN * int64_t{8})).offset;
    int most = least;
    for (absl::TimeZone::CivilTransition change; rules_.NextTransition(time, &change);) {
      time = rules_.At(change.to).trans;
      least = std::min(least, rules_.At(time).offset);
      most = std::max(most, rules_.At(time).offset);
    }
    return (most - least) * kMicrosPerSecond;
  }

 private:
  std::string name_;
  absl::TimeZone rules_;
};

const char* zone_folder() {
  const char* const chosen = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe)
  return chosen != nullptr && *chosen != '\0' ? chosen : "/usr/share/zoneinfo";
}

/// The files of the database, by their names in lower case. Only these reach the library, which
/// would take any other text for a path.
std::map<std::string, std::string> list_zone_files() {
  namespace fs = std::filesystem;
  const fs::path folder = zone_folder();
  std::map<std::string, std::string> names;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::string name = entry->path().lexically_relative(folder).string();
    // Those in lower case are no zones: `localtime`, `posix/`, `right/` and some tables.
    if (name[0] == to_lower_ascii(name[0])) {
      entry.disable_recursion_pending();
    } else {
      names.emplace(lower_ascii(name), name);
    }
  }
  return names;
}

/// `utc`, `gmt`, `utc+2` and `utc-05` need no database.
std::optional<int> fixed_hours(std::string_view lower) {
  Scanner in(lower);
  if (lower == "utc" || lower == "gmt" || lower == "etc/utc") {
    return 0;
  }
  const bool is_west = in.take_word("utc-");
  const std::optional<int> hours =
      is_west || in.take_word("utc+") ? in.take_number(1, 2) : std::nullopt;
  in.take_word(":00");
  if (!hours || !in.done() || *hours > (is_west ? 12 : 14)) {
    return std::nullopt;
  }
  return is_west ? -*hours : *hours;
}

std::unique_ptr<Zone> load_zone(const std::string& lower) {
  if (const std::optional<int> hours = fixed_hours(lower)) {
    const std::string name =
        *hours == 0 ? "UTC" : (*hours < 0 ? "Etc/GMT+" : "Etc/GMT") + std::to_string(-*hours);
    return std::make_unique<LoadedZone>(name, absl::FixedTimeZone(*hours * 3600));
  }
  static const std::map<std::string, std::string> files = list_zone_files();
  const auto file = files.find(lower);
  absl::TimeZone rules;
  if (file == files.end() || !absl::LoadTimeZone(file->second, &rules)) {
    return nullptr;
  }
  return std::make_unique<LoadedZone>(file->second, rules);
}

const Zone* find_shared_zone(const std::string& lower) {
  static std::mutex lock;
  static auto* const zones = new std::map<std::string, std::unique_ptr<Zone>>();
  const std::scoped_lock guard(lock);
  if (const auto known = zones->find(lower); known != zones->end()) {
    return known->second.get();
  }
  std::unique_ptr<Zone> zone = load_zone(lower);
  return zone ? zones->emplace(lower, std::move(zone)).first->second.get() : nullptr;
}

}  // namespace

const Zone* Zone::find(std::string_view name) {
  // Rows that name their own zones would otherwise meet at the lock.
  thread_local std::array<const Zone*, 64> recent{};
  const Zone*& slot = recent[std::hash<std::string_view>()(name) % recent.size()];
  if (slot == nullptr || slot->name() != name) {
    slot = find_shared_zone(lower_ascii(name));
  }
  return slot;
}

/// An update replaces the files, and so changes their folder.
std::string zone_database_version() {
  struct stat status{};
  stat(zone_folder(), &status);
  return std::to_string(status.st_ctim.tv_sec) + '.' + std::to_string(status.st_ctim.tv_nsec);
}

std::string_view Zone::hint() {
  return "write a name such as 'Europe/Berlin'; they come from /usr/share/zoneinfo, which the "
         "package tzdata fills, or from the folder in TZDIR";
}

}  // namespace tenon
