#include "connectors/postgres/position.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <vector>

#include <fmt/format.h>

#include "common/error.h"
#include "common/text/numbers.h"

namespace tenon::io::postgres {
namespace {

constexpr std::string_view kPositionVersion = "postgres-1";
constexpr std::string_view kSlotLetters = "abcdefghijklmnopqrstuvwxyz0123456789_";

}  // namespace

std::string lsn_text(Lsn lsn) {
  return fmt::format("{:X}/{:X}", lsn >> 32, lsn & UINT32_MAX);
}

Lsn parse_lsn(std::string_view text) {
  uint32_t high = 0;
  uint32_t low = 0;
  const char* slash = std::from_chars(text.begin(), text.end(), high, 16).ptr;
  std::from_chars(slash == text.end() ? slash : slash + 1, text.end(), low, 16);
  return (Lsn{high} << 32) | low;
}

std::string Position::encode() const {
  return fmt::format("{} {} {} {} {}", kPositionVersion, slot, stamp, lsn_text(cursor.lsn),
                     cursor.changes);
}

Position Position::decode(std::string_view text, std::string_view relation) {
  const auto words = text | std::views::split(' ') | std::ranges::to<std::vector<std::string>>();
  const auto changes = words.size() == 5 ? parse_integer<uint64_t>(words[4]) : std::nullopt;
  if (!changes || words[0] != kPositionVersion ||
      words[1].find_first_not_of(kSlotLetters) != std::string::npos) {
    throw Error(ErrorKind::Checkpoint,
                fmt::format("cannot resume: {} did not come from PostgreSQL when the checkpoint "
                            "was written",
                            relation),
                {}, "remove the checkpoint to start again");
  }
  return {words[1], words[2], {parse_lsn(words[3]), *changes}};
}

std::string slot_in(std::string_view position) {
  return position.starts_with(kPositionVersion) ? Position::decode(position, "a stream").slot : "";
}

}  // namespace tenon::io::postgres
