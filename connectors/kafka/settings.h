#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/options.h"
#include "connectors/formats/avro/registry_settings.h"
#include "connectors/formats/messages/metadata.h"
#include "connectors/formats/registry/formats.h"

namespace tenon::io::kafka {

using Properties = std::map<std::string, std::string>;

/// How to reach one topic.
struct Endpoint {
  /// For messages: the relation, or `--output`.
  std::string owner;
  std::string brokers;
  std::string topic;
  /// For librdkafka: the options that began with `kafka.`.
  Properties properties;
  std::vector<std::string> secrets;
  /// Of a source: the name of a group under which its offsets are shown, or empty.
  std::string report_as;
  /// Of a `seek_to` that is a timestamp: milliseconds since 1970.
  std::optional<int64_t> first_time;

  /// Another's text, made fit to show.
  std::string without_secrets(std::string text) const;
  /// `kafka://BROKERS/TOPIC`
  std::string url() const;
};

struct SourceSettings {
  Endpoint endpoint;
  std::string format = "json";
  std::string group;
  MetadataNames metadata;
  /// Those that its format took.
  Options format_options;
  MakeDecoder make_decoder;
};

struct SinkSettings {
  Endpoint endpoint;
  std::string key_column;
  std::string timestamp_column;
  std::string headers_column;
  bool is_exactly_once = false;
  /// Of its transactions, or empty.
  std::string name;
  /// Nothing unless the messages are Avro.
  std::optional<avro::RegistrySettings> registry;
  bool has_text_keys = false;
};

/// Both replace `${NAME}` from the environment, and throw error[usage].
SourceSettings parse_source_options(const std::string& relation, Options options);
SinkSettings parse_sink_url(std::string_view url);
/// The same for `--rejects` or `--misses`.
Endpoint parse_log_url(std::string_view url, const std::string& option);

}  // namespace tenon::io::kafka
