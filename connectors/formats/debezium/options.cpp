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
constexpr auto kBinaries =
    std::to_array<std::pair<std::string_view, Binary>>({{"bytes", Binary::Base64},
                                                        {"base64", Binary::Base64},
                                                        {"base64-url-safe", Binary::UrlSafeBase64},
                                                        {"hex", Binary::Hex},
                                                        {"text", Binary::Text}});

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

Binary read_binary(const std::string& relation, const Option& option) {
  for (const auto& [name, binary] : kBinaries) {
    if (same_name(name, option.second)) {
      return binary;
    }
  }
  refuse(relation, option, "'bytes', 'base64', 'base64-url-safe', 'hex' or 'text'");
}

/// Whether it is `first`.
bool read_either(const std::string& relation, const Option& option, std::string_view first,
                 std::string_view second) {
  if (!same_name(option.second, first) && !same_name(option.second, second)) {
    refuse(relation, option, fmt::format("'{}' or '{}'", first, second));
  }
  return same_name(option.second, first);
}

}  // namespace

Settings take_settings(const std::string& relation, Options& options) {
  Settings settings;
  std::erase_if(options, [&](const Option& option) {
    const std::string& name = option.first;
    if (name == "timestamp_unit") {
      settings.unit = read_unit(relation, option);
    } else if (name.starts_with(kColumnUnit)) {
      settings.column_units[name.substr(kColumnUnit.size())] = read_unit(relation, option);
    } else if (name == "decimal_handling") {
      settings.base64_decimals = read_either(relation, option, "precise", "string");
    } else if (name == "binary_handling") {
      settings.binary = read_binary(relation, option);
    } else if (name == "await_snapshot") {
      settings.awaits_snapshot = read_either(relation, option, "true", "false");
    } else if (name == "changes") {
      settings.takes_only_inserts = read_either(relation, option, "inserts", "all");
    } else if (name == "unavailable") {
      settings.refuses_unavailable = read_either(relation, option, "error", "null");
    } else {
      return false;
    }
    return true;
  });
  return settings;
}

}  // namespace tenon::io::debezium
