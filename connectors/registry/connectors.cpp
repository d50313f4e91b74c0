// The registry of connectors, behind `open_input` and `open_output`. Files need no row: they serve
// whatever names no other connector.
#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/files/files.h"
#include "connectors/filesystems/registry/filesystems.h"
#include "connectors/input.h"
#include "connectors/kafka/kafka.h"
#include "connectors/output.h"
#include "connectors/postgres/postgres.h"

namespace tenon::io {
namespace {

struct Connector {
  /// The value of the option `connector`.
  std::string_view name;
  std::unique_ptr<Input> (*open_input)(const std::string& relation, const Options& options,
                                       const Opening& opening);
  /// Whether an option says how to reach the source, and so means nothing to a file.
  bool (*is_address)(std::string_view option);
  /// The form of its outputs' URLs. Both are empty if it only reads.
  std::string_view url;
  std::unique_ptr<Sink> (*open_output)(const WriteRequest& request);
};

constexpr std::array kConnectors = {
    Connector{.name = "kafka",
              .open_input = kafka::open_topic,
              .is_address = kafka::is_address,
              .url = "kafka://BROKERS/TOPIC",
              .open_output = kafka::open_sink},
    Connector{
        .name = "postgres", .open_input = postgres::open_table, .is_address = postgres::is_address},
};

const Connector& connector_named(const std::string& name, const std::string& relation) {
  const auto* found = std::ranges::find_if(
      kConnectors, [&](const Connector& connector) { return same_name(connector.name, name); });
  if (found == kConnectors.end()) {
    const auto names = kConnectors | std::views::transform(&Connector::name);
    throw Error(ErrorKind::Usage,
                fmt::format("option connector of {} takes '{}', not '{}'", printable(relation),
                            fmt::join(names, "' or '"), printable(name)));
  }
  return *found;
}

const Connector& connector_of_url(std::string_view url) {
  std::vector<std::string_view> forms;
  for (const Connector& connector : kConnectors) {
    if (connector.open_output == nullptr) {
      continue;
    }
    if (scheme_of(connector.url) == scheme_of(url)) {
      return connector;
    }
    forms.push_back(connector.url);
  }
  // The URL is not shown, since it may hold a password.
  throw Error(ErrorKind::Usage,
              fmt::format("--output is a URL, but not of the form {}", fmt::join(forms, " or ")));
}

}  // namespace

std::unique_ptr<Input> open_input(const std::string& relation, const Options& options,
                                  const Opening& opening) {
  if (!options.contains("connector")) {
    return open_file_input(relation, options, opening);
  }
  const Connector& connector = connector_named(options.at("connector"), relation);
  if (!options.contains("path")) {
    return connector.open_input(relation, options, opening);
  }
  // A file stands in for the source, as in a test of the job.
  Options for_file = options;
  for_file.erase("connector");
  std::erase_if(for_file, [&](const auto& option) { return connector.is_address(option.first); });
  return open_file_input(relation, for_file, opening);
}

std::unique_ptr<Sink> open_output(const WriteRequest& request) {
  return looks_like_url(request.path) ? connector_of_url(request.path).open_output(request)
                                      : open_file_output(request);
}

bool looks_like_url(std::string_view output) {
  const std::string text = lower_ascii(output);
  const auto is_meant = [&](const Connector& connector) {
    return connector.open_output != nullptr &&
           (text.starts_with(fmt::format("{}:", connector.name)) ||
            (text.contains(fmt::format("{}.", connector.name)) && text.contains('?') &&
             text.contains('=')));
  };
  return !is_remote_output(output) &&
         (text.contains("://") || std::ranges::any_of(kConnectors, is_meant));
}

TextForm text_form_for(const WriteRequest& request) {
  return !looks_like_url(request.path) && file_output_format(request) == "parquet"
             ? TextForm::Dictionary
             : TextForm::Offsets;
}

bool is_json_output(const WriteRequest& request) {
  return looks_like_url(request.path) || file_output_format(request) == "ndjson";
}

std::string output_format(const WriteRequest& request) {
  return std::string(file_output_format(request));
}

}  // namespace tenon::io
