#include "connectors/kafka/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <functional>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/names.h"
#include "common/text/times.h"
#include "connectors/variables.h"

namespace tenon::io::kafka {
namespace {

constexpr std::string_view kScheme = "kafka://";
constexpr std::string_view kPrefix = "kafka.";

/// Properties on which the guarantees rest, under each of their names, and what to say of them.
constexpr auto kReserved = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bootstrap.servers", "name the brokers with `brokers`, or in the URL"},
    {"metadata.broker.list", "name the brokers with `brokers`, or in the URL"},
    {"group.id", "use group = '...'"},
    {"auto.offset.reset", "use seek_to = 'earliest' or 'latest'"},
    {"enable.auto.commit", "offsets move only once the output is safe"},
    {"auto.commit.enable", "offsets move only once the output is safe"},
    {"enable.auto.offset.store", "offsets move only once the output is safe"},
    {"enable.partition.eof", "the end of the history is found by it"},
    {"isolation.level", "aborted records are never read"},
    {"acks", "a row is safe only once all replicas in sync have it"},
    {"request.required.acks", "a row is safe only once all replicas in sync have it"},
    {"transactional.id", "use guarantee=exactly-once and name=NAME in the URL of --output"},
});

[[noreturn]] void refuse(std::string message, std::string hint = {}) {
  throw Error(ErrorKind::Usage, std::move(message), {}, std::move(hint));
}

bool is_sensitive(std::string_view property) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"password", "passphrase", "secret", "jaas", "key.pem", "oauthbearer.config"});
  return std::ranges::any_of(kWords, [&](auto word) { return property.contains(word); });
}

/// Takes options by name, and refuses those that are left over.
class OptionReader {
 public:
  OptionReader(std::string owner, Options options)
      : owner_(std::move(owner)), options_(std::move(options)) {}

  std::string take(const std::string& name) {
    known_.push_back(name);
    const auto option = options_.extract(name);
    if (!option) {
      return {};
    }
    std::string value = expand(name, option.mapped());
    if (value.empty()) {
      refuse(fmt::format("option {} of {} is empty", name, owner_));
    }
    return value;
  }

  Endpoint take_endpoint() {
    Endpoint endpoint{.owner = owner_, .brokers = take("brokers"), .topic = take("topic")};
    if (endpoint.brokers.empty() || endpoint.topic.empty()) {
      refuse(fmt::format("{} has no {}", owner_, endpoint.brokers.empty() ? "brokers" : "topic"),
             "write WITH (connector = 'kafka', brokers = 'HOST:PORT', topic = '...')");
    }
    check_address(endpoint);
    std::erase_if(options_, [&](const auto& option) {
      const bool is_property = option.first.starts_with(kPrefix);
      if (is_property) {
        add_property(option.first, option.second, endpoint);
      }
      return is_property;
    });
    // The longest goes first, since it may hold a shorter one.
    std::ranges::sort(endpoint.secrets, std::greater(), &std::string::size);
    std::erase(endpoint.secrets, "");
    return endpoint;
  }

  /// The options that are left, with the environment's values in them.
  Options& rest() {
    for (auto& [name, value] : options_) {
      value = expand(name, value);
      if (value.empty()) {
        refuse(fmt::format("option {} of {} is empty", printable(name), owner_));
      }
    }
    return options_;
  }

  void finish(std::string_view known) const {
    if (options_.empty()) {
      return;
    }
    const std::string& name = options_.begin()->first;
    const std::string nearest = suggest_name(name, known_);
    refuse(fmt::format("unknown option \"{}\" for {}", printable(name), owner_),
           nearest.empty() ? fmt::format("{}, and kafka.PROPERTY for librdkafka", known) : nearest);
  }

 private:
  void check_address(const Endpoint& endpoint) const {
    if (endpoint.brokers.contains('@')) {
      refuse(fmt::format("the brokers of {} cannot hold credentials", owner_),
             "give them as kafka.sasl.username and kafka.sasl.password");
    }
    const auto is_legal = [](char c) {
      return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '.' || c == '_' || c == '-';
    };
    if (!std::ranges::all_of(endpoint.topic, is_legal)) {
      refuse(
          fmt::format("the topic of {} may hold only letters, digits, '.', '_' and '-'", owner_));
    }
  }

  void add_property(const std::string& name, std::string_view written, Endpoint& endpoint) const {
    const std::string property = name.substr(kPrefix.size());
    for (const auto& [reserved, reason] : kReserved) {
      // librdkafka takes a topic's properties with this prefix too.
      if (property == reserved || property == fmt::format("topic.{}", reserved)) {
        refuse(fmt::format("option {} of {} cannot be set", name, owner_), std::string(reason));
      }
    }
    const std::string value = expand(name, written, &endpoint.secrets);
    if (property == "enable.idempotence" && !same_name(value, "true")) {
      refuse(fmt::format("option {} of {} cannot be set", name, owner_),
             "without it, a retry could repeat rows or change their order");
    }
    if (is_sensitive(property)) {
      endpoint.secrets.push_back(value);
    }
    endpoint.properties[property] = value;
  }

  std::string expand(const std::string& name, std::string_view text,
                     std::vector<std::string>* found = nullptr) const {
    return expand_variables(text, fmt::format("option {} of {}", printable(name), owner_), found);
  }

  std::string owner_;
  Options options_;
  std::vector<std::string> known_;
};

std::string percent_decoded(std::string_view text, std::string_view owner) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = text[i];
    if (byte == '%') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.begin() + 2) {
        refuse(fmt::format("{} has a % that two hexadecimal digits do not follow", owner),
               "write % as %25");
      }
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

bool is_format_option(std::string_view name) {
  return name == "format" || name == "key_format" || avro::is_registry_option(name);
}

void take_output_format(OptionReader& reader, SinkSettings& settings) {
  const std::string format = lower_ascii(reader.take("format"));
  if (!format.empty() && format != "json" && format != "avro") {
    refuse("option format of --output takes 'json' or 'avro'");
  }
  if (format != "avro") {
    return;
  }
  const std::string key_format = lower_ascii(reader.take("key_format"));
  if (!key_format.empty() && key_format != "text" && key_format != "avro") {
    refuse("option key_format of --output takes 'avro' or 'text'");
  }
  settings.has_text_keys = key_format == "text";
  Options& rest = reader.rest();
  avro::name_subjects(settings.endpoint.topic, rest);
  settings.registry = avro::take_registry_settings("--output", rest);
}

Options options_of_url(std::string_view url, std::string_view owner) {
  // No error shows the URL, which may hold a password.
  const size_t question = std::min(url.find('?'), url.size());
  const std::string_view address = url.substr(0, question);
  const size_t slash = address.rfind('/');
  if (!url.starts_with(kScheme) || slash <= kScheme.size() || slash + 1 == address.size()) {
    refuse(fmt::format("{} is a URL, but not of the form kafka://BROKERS/TOPIC", owner));
  }
  Options options = {
      {"brokers", std::string(address.substr(kScheme.size(), slash - kScheme.size()))},
      {"topic", std::string(address.substr(slash + 1))}};
  bool follows_secret = false;
  for (const auto part : std::views::split(url.substr(std::min(question + 1, url.size())), '&')) {
    const std::string_view option(part);
    const size_t equals = option.find('=');
    if (equals == std::string_view::npos) {
      refuse(fmt::format("an option in the URL of {} is not NAME=VALUE", owner),
             "write & in a value as %26");
    }
    const std::string name = lower_ascii(option.substr(0, equals));
    // The rest of a password with a bare & in it would be shown as an unknown name.
    if (follows_secret && name != "key" && name != "guarantee" && name != "name" &&
        name != "timestamp" && name != "headers" && !is_format_option(name) &&
        !name.starts_with(kPrefix)) {
      refuse(fmt::format("an unknown option follows a secret in the URL of {}", owner),
             "write & in a value as %26");
    }
    follows_secret |= is_sensitive(name);
    if (!options.emplace(name, percent_decoded(option.substr(equals + 1), owner)).second) {
      refuse(fmt::format("option {} of {} is given twice", printable(name), owner));
    }
  }
  return options;
}

std::optional<int64_t> first_time_of(const Options& options) {
  const auto option = options.find("seek_to");
  const std::optional<int64_t> time =
      option == options.end() ? std::nullopt : parse_timestamptz(option->second);
  // Rounded up, as no message before it may be read. Kafka gives negative times other meanings.
  return time ? std::optional(*time <= 0 ? 0 : ((*time - 1) / 1000) + 1) : std::nullopt;
}

void take_guarantee(OptionReader& reader, SinkSettings& settings) {
  const std::string guarantee = reader.take("guarantee");
  settings.is_exactly_once = same_name(guarantee, "exactly-once");
  if (!guarantee.empty() && !settings.is_exactly_once && !same_name(guarantee, "at-least-once")) {
    refuse("option guarantee of --output takes at-least-once or exactly-once");
  }
  settings.name = reader.take("name");
  if (!settings.name.empty() && !settings.is_exactly_once) {
    refuse("option name of --output has no use without guarantee=exactly-once");
  }
  if (settings.name != printable(settings.name)) {
    refuse("option name of --output may hold only printable characters");
  }
}

}  // namespace

std::string Endpoint::without_secrets(std::string text) const {
  constexpr std::string_view kMask = "***";
  for (const std::string& secret : secrets) {
    for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += kMask.size()) {
      text.replace(at, secret.size(), kMask);
    }
  }
  return printable(text);
}

std::string Endpoint::url() const {
  return fmt::format("{}{}/{}", kScheme, brokers, topic);
}

SourceSettings parse_source_options(const std::string& relation, Options options) {
  const std::optional<int64_t> first_time = first_time_of(options);
  // These are read by the runtime.
  for (const char* name : {"connector", "seek_to", "rejects", "catch_up"}) {
    options.erase(name);
  }
  const std::string owner = printable(relation);
  OptionReader reader(owner, std::move(options));
  SourceSettings settings{.endpoint = reader.take_endpoint(), .group = reader.take("group")};
  settings.endpoint.report_as = reader.take("report_as");
  if (!settings.endpoint.report_as.empty() && !settings.group.empty()) {
    refuse(fmt::format("{} has a group, which shows its offsets without report_as", owner));
  }
  for (size_t part = 0; part < kMetadataOptions.size(); ++part) {
    settings.metadata[part] = reader.take(std::string(kMetadataOptions[part]));
  }
  settings.endpoint.first_time = first_time;
  if (const std::string name = reader.take("format"); !name.empty()) {
    settings.format = lower_ascii(name);
  }
  const auto has_messages = [](const Format& any) { return any.messages.configure != nullptr; };
  const Format* format = format_named(settings.format);
  if (format == nullptr || !has_messages(*format)) {
    refuse(fmt::format("option format of {} takes {}, not '{}'", owner,
                       format_choices(has_messages), printable(settings.format)));
  }
  Options& rest = reader.rest();
  if (format->messages.describe != nullptr) {
    avro::name_subjects(settings.endpoint.topic, rest);
  }
  settings.format_options = rest;
  settings.make_decoder = format->messages.configure(relation, rest);
  reader.finish("a topic takes brokers, topic, format, group, the options of its format");
  return settings;
}

SinkSettings parse_sink_url(std::string_view url) {
  OptionReader reader("--output", options_of_url(url, "--output"));
  SinkSettings settings{.endpoint = reader.take_endpoint(), .key_column = reader.take("key")};
  take_guarantee(reader, settings);
  settings.timestamp_column = reader.take("timestamp");
  settings.headers_column = reader.take("headers");
  take_output_format(reader, settings);
  reader.finish(
      "its URL takes key=COLUMN, timestamp=COLUMN, headers=COLUMN, guarantee, name, format=avro "
      "with registry=URL");
  return settings;
}

Endpoint parse_log_url(std::string_view url, const std::string& option) {
  OptionReader reader(option, options_of_url(url, option));
  Endpoint endpoint = reader.take_endpoint();
  reader.finish("it has the guarantee of --output, so its URL takes only brokers, a topic");
  return endpoint;
}

}  // namespace tenon::io::kafka
