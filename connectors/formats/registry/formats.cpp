#include "connectors/formats/registry/formats.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "connectors/formats/arrow/arrow_format.h"
#include "connectors/formats/avro/container.h"
#include "connectors/formats/avro/topic.h"
#include "connectors/formats/csv/csv_layout.h"
#include "connectors/formats/debezium/avro_feed.h"
#include "connectors/formats/debezium/debezium.h"
#include "connectors/formats/json/json_layout.h"
#include "connectors/formats/lines/line_sink.h"
#include "connectors/formats/messages/formats.h"
#include "connectors/formats/mmdb/mmdb_format.h"
#include "connectors/formats/parquet/parquet_format.h"
#include "connectors/formats/table/table_sink.h"

namespace tenon::io {
namespace {

template <char kDelimiter>
std::shared_ptr<const Layout> sniff_delimited(const Sample& sample) {
  return sniff_csv(sample, kDelimiter);
}

template <LineStyle kStyle>
std::unique_ptr<Sink> open_lines(std::unique_ptr<ByteWriter> bytes, const WriteRequest& request) {
  return make_line_sink(std::move(bytes), request, kStyle);
}

template <LineStyle kStyle>
constexpr Writing kLines = {
    .open = open_lines<kStyle>, .may_be_compressed = true, .may_be_resumed = true};

constexpr TextReading kJsonText = {.sniff = sniff_json,
                                   .recognises = begins_as_json,
                                   .is_unicode = true,
                                   .is_whole = is_closed_object};

MakeDecoder configure_json(const std::string& relation, Options& options) {
  const auto option = options.extract("op_column");
  return [relation, op_column = option ? option.mapped() : ""](const ReadRequest& request) {
    auto plain = make_json_decoder(relation, request, op_column);
    return op_column.empty() ? debezium::with_connect_rows(std::move(plain), relation, request)
                             : std::move(plain);
  };
}

MakeDecoder configure_upsert(const std::string& relation, Options& /*options*/) {
  return [relation](const ReadRequest& request) {
    return debezium::with_connect_rows(make_upsert_decoder(relation, request), relation, request);
  };
}

MakeDecoder configure_debezium(const std::string& relation, Options& options) {
  debezium::Settings settings = debezium::take_settings(relation, options);
  return [relation, settings = std::move(settings)](const ReadRequest& request) {
    return debezium::make_decoder(relation, request, settings);
  };
}

MakeDecoder configure_avro(const std::string& relation, Options& options) {
  return [registry = avro::take_registry_settings(relation, options)](const ReadRequest& request) {
    return avro::make_decoder(registry, request);
  };
}

MakeDecoder configure_debezium_avro(const std::string& relation, Options& options) {
  return [registry = avro::take_registry_settings(relation, options),
          make_json = configure_debezium(relation, options)](const ReadRequest& request) {
    return debezium::from_avro(make_json(request), registry, request.host);
  };
}

template <typename Test>
const Format* first_format(Test test) {
  const std::span<const Format> formats = all_formats();
  const auto found = std::ranges::find_if(formats, test);
  return found == formats.end() ? nullptr : &*found;
}

}  // namespace

std::span<const Format> all_formats() {
  static const std::vector<Format> formats = {
      {.name = "table", .writing = {.open = make_table_sink, .may_be_compressed = true}},
      {.name = "csv",
       .extensions = {".csv"},
       .text = {.sniff = sniff_delimited<','>},
       .writing = kLines<LineStyle{.delimiter = ','}>},
      {.name = "tsv",
       .extensions = {".tsv"},
       .text = {.sniff = sniff_delimited<'\t'>},
       .writing = kLines<LineStyle{.delimiter = '\t'}>},
      {.name = "ndjson",
       .extensions = {".ndjson", ".jsonl", ".json"},
       .text = kJsonText,
       .writing = kLines<LineStyle{.is_json = true}>},
      {.name = "json", .text = kJsonText, .messages = {.configure = configure_json}},
      {.name = "upsert-json", .messages = {.configure = configure_upsert}},
      {.name = debezium::kFormat,
       .messages = {.configure = configure_debezium, .in_files_as = "json"}},
      {.name = debezium::kAvroFormat,
       .messages = {.configure = configure_debezium_avro,
                    .describe = debezium::describe_avro_feed}},
      {.name = "parquet",
       .extensions = {".parquet"},
       .columnar = {.open = open_parquet_file, .recognises = begins_as_parquet, .title = "Parquet"},
       .writing = {.open = make_parquet_sink}},
      {.name = "arrow",
       .extensions = {".arrow", ".arrows", ".feather"},
       .columnar = {.open = open_ipc_file, .recognises = begins_as_ipc, .title = "Arrow IPC"},
       .writing = {.open = make_arrow_sink}},
      {.name = "avro",
       .extensions = {".avro"},
       .columnar = {.open = avro::open_container,
                    .recognises = avro::begins_as_container,
                    .title = "Avro"},
       .messages = {.configure = configure_avro, .describe = avro::describe_topic},
       .writing = {.open = avro::make_container_sink}},
      {.name = "mmdb",
       .extensions = {".mmdb"},
       .columnar = {.open = open_mmdb_file, .title = "a MaxMind DB"}},
  };
  return formats;
}

const Format* format_named(std::string_view name) {
  return first_format([name](const Format& format) { return same_name(format.name, name); });
}

const Format* format_of_path(std::string_view path) {
  std::string name = lower_ascii(path);
  if (compression_of_path(name) != OutputCompression::None) {
    name.erase(name.rfind('.'));
  }
  const auto ends_name = [&](std::string_view extension) { return name.ends_with(extension); };
  return first_format(
      [&](const Format& format) { return std::ranges::any_of(format.extensions, ends_name); });
}

const Format* format_of_file(const TextOptions& options, std::string_view path) {
  return options.format.empty() ? format_of_path(path) : format_named(options.format);
}

const Format* columnar_format_of(std::string_view start) {
  return first_format([start](const Format& format) {
    return format.columnar.recognises != nullptr && format.columnar.recognises(start);
  });
}

const Format* text_format_of(std::string_view text, bool ended) {
  for (const Format& format : all_formats()) {
    const std::optional<bool> is_it =
        format.text.recognises != nullptr ? format.text.recognises(text, ended) : false;
    if (is_it != false) {
      return is_it.has_value() ? &format : nullptr;
    }
  }
  // Any text is CSV.
  return format_named("csv");
}

const Format& usual_output_format(bool is_terminal) {
  return *format_named(is_terminal ? "table" : "csv");
}

OutputCompression compression_of_path(std::string_view path) {
  const std::string name = lower_ascii(path);
  if (name.ends_with(".gz")) {
    return OutputCompression::Gzip;
  }
  return name.ends_with(".zst") ? OutputCompression::Zstd : OutputCompression::None;
}

std::string format_choices(bool (*qualifies)(const Format& format)) {
  std::vector<std::string_view> names;
  for (const Format& format : all_formats()) {
    if (qualifies(format)) {
      names.push_back(format.name);
    }
  }
  return fmt::format("'{}' or '{}'", fmt::join(names.begin(), names.end() - 1, "', '"),
                     names.back());
}

}  // namespace tenon::io
