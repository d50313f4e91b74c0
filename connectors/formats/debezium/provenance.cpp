#include "connectors/formats/debezium/provenance.h"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace tenon::io::debezium {
namespace {

using Stage = Snapshot::Stage;

/// The number that `text` begins with.
std::optional<int64_t> leading_number(std::string_view text) {
  int64_t number = 0;
  const bool is_read = std::from_chars(text.begin(), text.end(), number).ec == std::errc{};
  return is_read ? std::optional(number) : std::nullopt;
}

}  // namespace

Provenance::Provenance(const JsonMembers& event, bool is_flat, JsonParts& json)
    : event_(event), is_flat_(is_flat), json_(json) {
  if (const std::string_view source = value_of(event, "source");
      !is_flat && source.starts_with('{')) {
    source_ = json.members(source);
  }
}

std::string Provenance::text(std::string_view name) const {
  if (!is_flat_) {
    return json_.text(value_of(source_, name));
  }
  const std::string_view full = value_of(event_, fmt::format("__source_{}", name));
  return json_.text(full.empty() ? value_of(event_, fmt::format("__{}", name)) : full);
}

std::optional<int64_t> Provenance::number(std::string_view name) const {
  return leading_number(text(name));
}

int64_t Provenance::made_at() const {
  for (const auto& [name, unit] :
       {std::pair{"__ts_ns", 1}, {"__ts_us", 1'000}, {"__ts_ms", 1'000'000}}) {
    const auto count =
        leading_number(value_of(event_, std::string_view(name).substr(is_flat_ ? 0 : 2)));
    if (int64_t nanos = 0; count && !__builtin_mul_overflow(*count, unit, &nanos)) {
      return nanos;
    }
  }
  return 0;
}

std::optional<Rank> Provenance::rank() const {
  if (const std::optional<int64_t> lsn = number("lsn")) {
    // PostgreSQL sends by commit, so a change may lie before the commit that precedes its own.
    const std::string sequence = text("sequence");
    const int64_t commit =
        sequence.starts_with("[\"") ? leading_number(sequence.substr(2)).value_or(0) : 0;
    return Rank{std::max(commit, *lsn), *lsn, 0, made_at()};
  }
  if (const std::optional<int64_t> place = number("pos")) {
    const std::string binlog = text("file");
    return Rank{leading_number(binlog.substr(binlog.rfind('.') + 1)).value_or(0), *place,
                number("row").value_or(0), made_at()};
  }
  return number("ts_ms").transform([&](int64_t time) { return Rank{time, 0, 0, made_at()}; });
}

void SnapshotMarkers::note(const Provenance& event) {
  const std::string marker = event.text("snapshot");
  const Stage stage = stage_after(marker, event);
  snapshot_.rows += stage == Stage::Running || stage == Stage::Unclear ? 1 : 0;
  const int64_t made_at = event.made_at();
  // Of events that no time tells apart, another partition's may follow the last of their snapshot.
  const bool is_tied = made_at == newest_ || made_at == 0;
  if (is_tied ? snapshot_.stage != Stage::Over || marker.starts_with("first") : made_at > newest_) {
    newest_ = made_at;
    snapshot_.stage = stage;
  }
}

Stage SnapshotMarkers::stage_after(const std::string& marker, const Provenance& event) {
  if (marker.empty()) {
    return Stage::Unmarked;
  }
  if (marker == "false" || marker == "incremental" || marker == "last") {
    return Stage::Over;
  }
  const std::string table = event.text("schema") + "." + event.text("table");
  has_several_tables_ |= !table_.empty() && table != table_;
  table_ = table;
  if (marker == "last_in_data_collection") {
    // Where tables share a feed, another may follow.
    return has_several_tables_ ? Stage::Unclear : Stage::Over;
  }
  // `first` also marks the only row of the first table. Debezium 1 marked no table's end but the
  // last's.
  return marker == "first" || event.text("version").starts_with("1.") ? Stage::Unclear
                                                                      : Stage::Running;
}

}  // namespace tenon::io::debezium
