#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/column.h"
#include "connectors/kafka/client.h"

namespace tenon::io::kafka {

/// The place of the column that an option of the output's URL names; nothing if `name` is empty.
std::optional<size_t> find_output_column(const Schema& columns, std::string_view option,
                                         const std::string& name);

/// Gives the messages of an output the timestamp and the headers that their rows hold.
class Stamps {
 public:
  /// Throws error[usage] for a column that is missing or cannot serve.
  Stamps(Schema columns, const SinkSettings& settings);

  /// The rows of the messages that follow.
  void take_rows(const Batch& batch) { rows_ = timestamp_ || headers_ ? batch : Batch(); }
  /// As `rd_kafka_produce_batch`, for the messages of the last of those rows.
  int produce(const Client& client, std::span<rd_kafka_message_t> rest) const;

 private:
  using OwnedHeaders = std::unique_ptr<rd_kafka_headers_t, Destroy<rd_kafka_headers_destroy>>;

  int64_t milliseconds_of(size_t row) const;
  OwnedHeaders headers_of(size_t row) const;

  Schema columns_;
  std::optional<size_t> timestamp_;
  std::optional<size_t> headers_;
  Batch rows_;
};

}  // namespace tenon::io::kafka
