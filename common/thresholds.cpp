#include "common/thresholds.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <ranges>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon {
namespace {

struct Named {
  std::string_view name;
  size_t Thresholds::* member;
};

constexpr auto kThresholds = std::to_array<Named>({
    {"frame_rows", &Thresholds::frame_rows},
    {"frame_bytes", &Thresholds::frame_bytes},
    {"batch_rows", &Thresholds::batch_rows},
    {"batch_bytes", &Thresholds::batch_bytes},
    {"held_batches", &Thresholds::held_batches},
    {"notes", &Thresholds::notes},
    {"lane_rows", &Thresholds::lane_rows},
    {"uncached_rows", &Thresholds::uncached_rows},
    {"quick_rows", &Thresholds::quick_rows},
    {"partition_rows", &Thresholds::partition_rows},
    {"dictionary_rows", &Thresholds::dictionary_rows},
    {"timeline_rows", &Thresholds::timeline_rows},
    {"cache_bytes", &Thresholds::cache_bytes},
    {"store_bytes", &Thresholds::store_bytes},
    {"live_store_bytes", &Thresholds::live_store_bytes},
    {"sorted_file_bytes", &Thresholds::sorted_file_bytes},
    {"slice_rows", &Thresholds::slice_rows},
    {"inline_bytes", &Thresholds::inline_bytes},
    {"planned_rows", &Thresholds::planned_rows},
    {"stage_rows", &Thresholds::stage_rows},
    {"spill_bytes", &Thresholds::spill_bytes},
    {"merged_runs", &Thresholds::merged_runs},
    {"chunk_bytes", &Thresholds::chunk_bytes},
    {"scan_rows", &Thresholds::scan_rows},
    {"row_group_rows", &Thresholds::row_group_rows},
    {"row_group_bytes", &Thresholds::row_group_bytes},
});

/// What a row counts for where a bare number lowers a threshold in bytes.
constexpr size_t kBytesInRow = 32;

[[noreturn]] void refuse(std::string_view item) {
  throw Error(ErrorKind::Usage, fmt::format("TENON_THRESHOLDS cannot take '{}'", printable(item)),
              {}, "give a number from 1 on, or NAME=NUMBER, as in '7,notes=1'");
}

void lower(Thresholds& thresholds, std::string_view item) {
  const size_t equals = item.find('=');
  const bool is_named = equals != std::string_view::npos;
  const std::string_view digits = is_named ? item.substr(equals + 1) : item;
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  const auto* const named = std::ranges::find(kThresholds, item.substr(0, equals), &Named::name);
  if (error != std::errc() || end != digits.end() || number == 0 ||
      (is_named && named == kThresholds.end())) {
    refuse(item);
  }
  for (const Named& each : kThresholds) {
    if (!is_named || &each == named) {
      const size_t unit = !is_named && each.name.ends_with("_bytes") ? kBytesInRow : 1;
      thresholds.*each.member = std::min(Thresholds().*each.member, number * unit);
    }
  }
}

}  // namespace

Thresholds Thresholds::parse(std::string_view text) {
  Thresholds thresholds{.audits = true};
  for (const auto item : std::views::split(text, ',')) {
    lower(thresholds, std::string_view(item));
  }
  return thresholds;
}

Thresholds Thresholds::from_environment() {
  const char* const text = std::getenv("TENON_THRESHOLDS");
  return text == nullptr || *text == '\0' ? Thresholds() : parse(text);
}

}  // namespace tenon
