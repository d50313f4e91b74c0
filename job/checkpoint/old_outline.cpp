#include "job/checkpoint/old_outline.h"

#include <algorithm>
#include <ranges>

#include "runtime/survey.h"

// The names and the texts of the parts are those of driver/fingerprint.cpp.
namespace tenon::job {
namespace {

using runtime::Outline;
using runtime::Traits;

constexpr const char* kSelectList = "the select list";

std::string part_of(const Traits& printed, const std::string& name) {
  return printed.contains(name) ? printed.at(name) : "";
}

/// `STREAM name (id BIGINT, ...)`, of the relation that stands first in FROM.
std::string first_relation(const Traits& printed) {
  std::string owner;
  for (size_t depth = 0; depth < printed.size(); ++depth) {
    std::string order = part_of(printed, "the order of FROM" + owner);
    order.erase(0, order.find_first_not_of('('));
    const std::string alias = order.substr(0, order.find(", "));
    if (printed.contains("the relation " + alias)) {
      return printed.at("the relation " + alias);
    }
    owner = " of " + alias;
  }
  return {};
}

std::string name_in(const std::string& relation) {
  const size_t begin = relation.find(' ') + 1;
  return relation.substr(begin, relation.find(" (") - begin);
}

/// Whether the stream had the watermark that it has now.
bool has_same_time(const Traits& printed, const std::string& name, const Outline::Stream& now) {
  const std::string column = now.time.substr(0, now.time.find(' '));
  return std::ranges::any_of(printed | std::views::values, [&](const std::string& text) {
    return text.starts_with("STREAM " + name + " (") && text.contains(now.time + ", ") &&
           text.contains("WATERMARK " + column + " delay=");
  });
}

void describe_streams(Outline& then, const Outline& now, bool is_alike) {
  const std::string driving = name_in(first_relation(then.printed));
  then.streams[0].name =
      driving == name_in(first_relation(now.printed)) ? now.streams[0].name : driving;
  for (size_t port = 0; port < then.streams.size(); ++port) {
    Outline::Stream& stream = then.streams[port];
    const auto same = port == 0 ? now.streams.begin()
                                : std::ranges::find(now.streams.begin() + 1, now.streams.end(),
                                                    stream.name, &Outline::Stream::name);
    if (same == now.streams.end()) {
      continue;
    }
    stream.columns = is_alike ? same->columns : std::vector<std::string>();
    stream.time = is_alike || has_same_time(then.printed, stream.name, *same) ? same->time : "";
  }
}

}  // namespace

bool complete_old_outline(runtime::CheckpointReader& reader, Outline& then, const Outline& now) {
  Traits with_new_list = then.printed;
  with_new_list[kSelectList] = part_of(now.printed, kSelectList);
  const bool is_alike = with_new_list == now.printed;
  // The checkpoint does not say how many counts it has for LIMITs.
  const auto is_limit = [](const std::string& name) { return name.starts_with("LIMIT"); };
  if (is_alike) {
    then.limits = now.limits;
  } else if (std::ranges::any_of(then.printed | std::views::keys, is_limit)) {
    return false;
  }
  runtime::survey_checkpoint(reader, then);
  if (then.streams.empty()) {
    throw runtime::damaged_checkpoint("it has no driving stream");
  }
  describe_streams(then, now, is_alike);
  for (Outline::Side& side : then.sides) {
    const auto same = std::ranges::find(now.sides, side.name, &Outline::Side::name);
    const size_t columns = then.streams[side.stream].columns.size();
    if (is_alike && same != now.sides.end() &&
        std::ranges::all_of(side.columns, [&](uint64_t column) { return column < columns; })) {
      side.traits = same->traits;
    }
  }
  if (part_of(then.printed, kSelectList) == part_of(now.printed, kSelectList)) {
    then.output = now.output;
  }
  return true;
}

}  // namespace tenon::job
