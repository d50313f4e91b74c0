#pragma once

#include <memory>
#include <span>

#include <librdkafka/rdkafka.h>

#include "connectors/kafka/settings.h"
#include "connectors/output.h"

namespace tenon::io::kafka {

/// Makes the keys and values of an output's messages.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;

  /// Sets them in one message for each row. They are good until the next call.
  virtual void encode(const Batch& batch, std::span<rd_kafka_message_t> messages) = 0;
};

/// For Avro, it registers the schemas. `key` is a place among `columns`.
std::unique_ptr<RowEncoder> make_row_encoder(const SinkSettings& settings, const Schema& columns,
                                             std::optional<size_t> key, const Host& host);

}  // namespace tenon::io::kafka
