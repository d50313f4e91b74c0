#include "connectors/kafka/stamps.h"

#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/convert.h"
#include "connectors/formats/lines/json_rows.h"
#include "connectors/formats/messages/metadata.h"

namespace tenon::io::kafka {
namespace {

[[noreturn]] void refuse_stamp(std::string_view option, const Field& column, std::string hint) {
  throw Error(ErrorKind::Usage,
              fmt::format("the {} \"{}\" of --output cannot be {}", option, printable(column.name),
                          column.type.name()),
              {}, std::move(hint));
}

void add_header(rd_kafka_headers_t* headers, std::string_view name, const Type& type,
                const std::optional<Datum>& value) {
  std::string text;
  if (value) {
    text = type.id == TypeId::Blob ? std::string(value->bytes()) : format_value(type, *value);
  }
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size follows it.
  rd_kafka_header_add(headers, name.data(), std::ssize(name), value ? text.data() : nullptr,
                      std::ssize(text));
}

}  // namespace

std::optional<size_t> find_output_column(const Schema& columns, std::string_view option,
                                         const std::string& name) {
  if (name.empty()) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  for (const Field& column : with_distinct_names(columns)) {
    if (same_name(column.name, name)) {
      return names.size();
    }
    names.push_back(column.name);
  }
  throw Error(
      ErrorKind::Usage,
      fmt::format("the {} \"{}\" of --output is no column of the result", option, printable(name)),
      {}, suggest_name(name, names));
}

Stamps::Stamps(Schema columns, const SinkSettings& settings)
    : columns_(std::move(columns)),
      timestamp_(find_output_column(columns_, "timestamp", settings.timestamp_column)),
      headers_(find_output_column(columns_, "headers", settings.headers_column)) {
  if (timestamp_) {
    const Type& type = columns_[*timestamp_].type;
    if (!type.is_timestamp() && type.id != TypeId::TimestampNs && type.id != TypeId::BigInt) {
      refuse_stamp("timestamp", columns_[*timestamp_],
                   "it takes a timestamp of any kind, or a BIGINT of milliseconds");
    }
  }
  if (headers_ && !holds_headers(columns_[*headers_].type) &&
      !is_struct(columns_[*headers_].type)) {
    refuse_stamp("headers", columns_[*headers_],
                 "it takes a STRUCT, a MAP(VARCHAR, VARCHAR) or a MAP(VARCHAR, BLOB)");
  }
}

/// To librdkafka, 0 is the present.
int64_t Stamps::milliseconds_of(size_t row) const {
  if (!timestamp_ || rows_.columns[*timestamp_].is_null(row)) {
    return 0;
  }
  const Field& field = columns_[*timestamp_];
  const auto time = rows_.columns[*timestamp_].at<int64_t>(row);
  const int64_t steps = field.type.id == TypeId::BigInt ? 1 : 1000 * ticks_of(field.type);
  if (time < steps || time == INT64_MAX) {
    throw Error(ErrorKind::Input,
                fmt::format("the timestamp \"{}\" of --output is {}, which no message can have",
                            printable(field.name), format_value(field.type, Datum::of(time))),
                {}, "it must be finite and after the start of 1970; NULL stands for the present");
  }
  return time / steps;
}

Stamps::OwnedHeaders Stamps::headers_of(size_t row) const {
  OwnedHeaders headers(rd_kafka_headers_new(0));
  if (!headers_ || rows_.columns[*headers_].is_null(row)) {
    return headers;
  }
  const NestedType& type = *columns_[*headers_].type.nested;
  const NestedView items(type, rows_.columns[*headers_].bytes_at(row));
  const bool is_pairs = type.kind == NestedType::Kind::Map;
  for (size_t item = is_pairs ? 1 : 0; item < items.size(); item += is_pairs ? 2 : 1) {
    const std::string_view name = is_pairs ? items.bytes_of(item - 1).value_or("")
                                           : std::string_view(type.children[item].name);
    add_header(headers.get(), name, type.item_type(item), items[item]);
  }
  return headers;
}

int Stamps::produce(const Client& client, std::span<rd_kafka_message_t> rest) const {
  if (!timestamp_ && !headers_) {
    return rd_kafka_produce_batch(client.topic(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                                  rest.data(), static_cast<int>(rest.size()));
  }
  int taken = 0;
  for (rd_kafka_message_t& message : rest) {
    const size_t row = rows_.rows - rest.size() + taken;
    const int64_t time = milliseconds_of(row);
    OwnedHeaders headers = headers_of(row);
    message.err = rd_kafka_producev(
        client.handle(), RD_KAFKA_V_RKT(client.topic()), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(message.key, message.key_len),
        RD_KAFKA_V_VALUE(message.payload, message.len), RD_KAFKA_V_TIMESTAMP(time),
        RD_KAFKA_V_HEADERS(headers.get()), RD_KAFKA_V_END);
    if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      break;
    }
    static_cast<void>(headers.release());  // NOLINT(bugprone-unused-return-value): it is sent.
    ++taken;
  }
  return taken;
}

}  // namespace tenon::io::kafka
