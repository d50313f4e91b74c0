#pragma once

#include <optional>
#include <string_view>

#include <librdkafka/rdkafka.h>

#include "connectors/formats/messages/messages.h"

namespace tenon::io::kafka {

inline std::optional<std::string_view> bytes_at(const void* data, size_t size) {
  if (data == nullptr) {
    return std::nullopt;
  }
  return std::string_view(static_cast<const char*>(data), size);
}

inline std::optional<std::string_view> header_of(const rd_kafka_message_t& raw, const char* name) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  if (rd_kafka_message_headers(&raw, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    rd_kafka_header_get_last(headers, name, &value, &size);
  }
  return bytes_at(value, size);
}

/// It points into `raw`. Headers are parsed only when they are asked for.
inline Message view_of(const rd_kafka_message_t& raw, bool with_former_key) {
  const int64_t time = rd_kafka_message_timestamp(&raw, nullptr);
  return {.key = bytes_at(raw.key, raw.key_len),
          .value = bytes_at(raw.payload, raw.len),
          .partition = raw.partition,
          .offset = raw.offset,
          .former_key = with_former_key ? header_of(raw, "__debezium.oldkey") : std::nullopt,
          .time = time == -1 ? std::nullopt : std::optional(time)};
}

/// Gives them to the last of the messages.
inline void copy_headers(const rd_kafka_message_t& raw, Messages& messages) {
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&raw, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return;
  }
  for (size_t index = 0; index < rd_kafka_header_cnt(headers); ++index) {
    const char* name = nullptr;
    const void* value = nullptr;
    size_t size = 0;
    rd_kafka_header_get_all(headers, index, &name, &value, &size);
    messages.add_header({name, std::optional<std::string>(bytes_at(value, size))});
  }
}

}  // namespace tenon::io::kafka
