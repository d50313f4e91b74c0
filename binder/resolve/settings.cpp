#include "binder/resolve/settings.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "binder/resolve/constants.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/options.h"
#include "common/names.h"
#include "common/text/zone.h"
#include "frontend/lexemes.h"

namespace tenon::resolve {
namespace {

std::string text_of(const ast::Option& option) {
  return option_text(option.name.text, *option.value);
}

uint64_t positive_number(const ast::Option& option) {
  const std::string text = text_of(option);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number == 0) {
    fail(option.value->span, "{} must be a whole number above zero", option.name.text);
  }
  return number;
}

uint64_t memory_size(const ast::Option& option) {
  const std::optional<uint64_t> bytes = frontend::size_value(text_of(option));
  if (!bytes) {
    fail_with_hint(option.value->span, "write it like '2GB' or '512MiB'",
                   "{} must be a size with a unit", option.name.text);
  }
  return *bytes;
}

/// Null for UTC.
const Zone* zone_named(const ast::Option& option) {
  const std::string name = text_of(option);
  const Zone* const zone = same_name(name, "utc") ? nullptr : Zone::find(name);
  if (zone == nullptr && !same_name(name, "utc")) {
    fail_with_hint(option.value->span, std::string(Zone::hint()), "there is no time zone '{}'",
                   printable(name));
  }
  return zone;
}

[[noreturn]] void fail_unknown_setting(const ast::Name& name) {
  static const std::vector<std::string> kSettings = {
      "cpu",   "keep_versions", "max_fan_out", "memory_limit", "seek_to", "single_side_traps",
      "state", "state_ttl",     "timezone"};
  static constexpr std::array<std::string_view, 12> kDuckDbPrefixes = {
      "threads", "worker_threads", "debug_", "default_", "enable_",          "disabled_",
      "prefer_", "preserve_",      "asof_",  "temp_",    "integer_division", "search_path"};
  if (std::ranges::any_of(kDuckDbPrefixes,
                          [&](auto known) { return name.text.starts_with(known); })) {
    refuse("DuckDB's setting " + name.text, name.span,
           name.text.ends_with("threads") ? "use --threads" : "");
  }
  fail_with_hint(name.span, suggest_name(name.text, kSettings), "there is no setting \"{}\"",
                 name.text);
}

}  // namespace

void apply_setting(const ast::Option& setting, bound::Settings& settings, Budget& budget) {
  const std::string& name = setting.name.text;
  if (name == "single_side_traps") {
    settings.eager_single_side_traps = option_choice(name, *setting.value, "refuse", "eager");
  } else if (name == "seek_to") {
    settings.seek_to_latest = option_choice(name, *setting.value, "earliest", "latest");
  } else if (name == "state") {
    settings.state_on_disk = option_choice(name, *setting.value, "memory", "disk");
  } else if (name == "max_fan_out") {
    settings.max_fan_out = positive_number(setting);
  } else if (name == "keep_versions") {
    settings.keep_versions = positive_number(setting);
  } else if (name == "memory_limit" || name == "max_memory") {
    settings.memory_limit = memory_size(setting);
  } else if (name == "state_ttl") {
    settings.state_ttl = positive_duration(*setting.value, name, budget);
  } else if (name == "cpu") {
    settings.cpu = text_of(setting);
  } else if (name == "timezone") {
    settings.zone = zone_named(setting);
  } else {
    fail_unknown_setting(setting.name);
  }
}

}  // namespace tenon::resolve
