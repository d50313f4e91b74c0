#include "connectors/files/text/json_doubts.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"

namespace tenon::io {
namespace {

constexpr size_t kEnoughOfAStream = 1000;
constexpr std::string_view kDebeziumHint =
    "records from Debezium or Kafka Connect need format = 'debezium-json'";

}  // namespace

JsonDoubts::JsonDoubts(const ReadPlan& plan)
    : relation_(plan.target.relation),
      warnings_(plan.target.options.warnings),
      is_live_(plan.target.live),
      wanted_keys_(std::ranges::count(plan.target.wanted, true)) {
  if (plan.is_stored && wanted_keys_ > 0) {
    signs_.emplace_back(R"("__debezium_unavailable_value")");
    if (!std::ranges::contains(plan.target.columns, "__deleted", &Field::name)) {
      signs_.emplace_back(R"("__deleted")");
    }
  }
}

void JsonDoubts::note(const Chunk& chunk, const Decoded& decoded) {
  const size_t sound = decoded.records.size() - decoded.faults.size();
  if (!decoded.absent || sound == 0) {
    return;
  }
  const size_t begin = decoded.records.front().begin;
  look_for_changes(chunk.text().substr(begin, decoded.end - begin));
  if (std::exchange(records_, records_ + sound) == 0) {
    absent_keys_ = *decoded.absent;
  }
  std::erase_if(absent_keys_,
                [&](auto& name) { return !std::ranges::contains(*decoded.absent, name); });
  if (is_live_ && (records_ >= kEnoughOfAStream || absent_keys_.size() == wanted_keys_)) {
    report_absent_keys();
  }
}

void JsonDoubts::look_for_changes(std::string_view text) {
  std::erase_if(signs_, [&](std::string_view sign) {
    const bool is_there = memmem(text.data(), text.size(), sign.data(), sign.size()) != nullptr;
    if (is_there) {
      warnings_->add(fmt::format("{} holds {}, which is read as any other text; {}",
                                 printable(relation_), sign, kDebeziumHint));
    }
    return is_there;
  });
}

void JsonDoubts::report_absent_keys() {
  for (const std::string& name : std::exchange(absent_keys_, {})) {
    warnings_->add("absent key", name, [&] {
      return fmt::format("no record of {} has the key \"{}\" ({} were read), so it is NULL; {}",
                         printable(relation_), printable(name), records_, kDebeziumHint);
    });
  }
}

}  // namespace tenon::io
