#include "connectors/formats/debezium/options.h"

#include <array>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"

namespace tenon::io::debezium {
namespace {

constexpr std::string_view kColumnUnit = "timestamp_unit.";
constexpr auto kUnits = std::to_array<std::pair<std::string_view, int64_t>>(
    {{"s", 1'000'000'000}, {"ms", 1'000'000}, {"us", 1'000}, {"ns", 1}});

using Option = Options::value_type;

[[noreturn]] void refuse(const std::string& relation, const Option& option,
                         std::string_view choices) {
  throw Error(ErrorKind::Usage,
              fmt::format("option {} of {} takes {}, not '{}'", printable(option.first),
                          printable(relation), choices, printable(option.second)));
}

int64_t read_unit(const std::string& relation, const Option& option) {
  for (const auto& [name, nanos] : kUnits) {
    if (same_name(name, option.second)) {
      return nanos;
    }
  }
  refuse(relation, option, "'s', 'ms', 'us' or 'ns'");
}

}  // namespace

Settings take_settings(const std::string& relation, Options& options) {
  Settings settings;
  std::erase_if(options, [&](const Option& option) {
    const auto& [name, value] = option;
    if (name == "timestamp_unit") {
      settings.unit = read_unit(relation, option);
    } else if (name.starts_with(kColumnUnit)) {
      settings.column_units[name.substr(kColumnUnit.size())] = read_unit(relation, option);
    } else if (name == "decimal_handling") {
      settings.base64_decimals = same_name(value, "precise");
      if (!*settings.base64_decimals && !same_name(value, "string")) {
        refuse(relation, option, "'precise' or 'string'");
      }
    } else {
      return false;
    }
    return true;
  });
  return settings;
}

}  // namespace tenon::io::debezium
