#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "connectors/formats/lines/json_rows.h"
#include "connectors/formats/lines/line_formatter.h"
#include "connectors/kafka/kafka.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/row_encoder.h"
#include "connectors/kafka/stamps.h"
#include "connectors/kafka/topic_facts.h"
#include "connectors/kafka/transactions.h"
#include "connectors/portion.h"

namespace tenon::io::kafka {
namespace {

constexpr size_t kRowsAtOnce = 2048;
constexpr size_t kTextCopies = 4;

class TopicSink final : public Sink {
 public:
  TopicSink(const SinkSettings& settings, const WriteRequest& request,
            std::shared_ptr<Channel> channel)
      : columns_(request.columns),
        key_(find_output_column(columns_, "key", settings.key_column)),
        stamps_(columns_, settings),
        formatter_(columns_, {.is_json = true}),
        rows_at_once_(std::min(kRowsAtOnce, request.host.thresholds.batch_rows)),
        text_size_{writing_account(request.host), request.host.thresholds.batch_bytes, kTextCopies},
        channel_(channel ? std::move(channel) : open_channel(settings.endpoint, request.host)) {
    describe_topic(producer().client(), Absence::Refused);
    encoder_ = make_row_encoder(settings, columns_, key_, request.host);
  }

  void write(const Batch& batch) override {
    const AccountScope scope(text_size_.account);
    for (size_t begin = 0; begin < batch.rows;) {
      const size_t count = formatter_.rows_in(text_size_.bytes(), batch, begin, rows_at_once_);
      prepare(batch.slice(begin, count));
      stamps_.take_rows(batch.slice(begin, count));
      producer().send(messages_, stamps_);
      begin += count;
    }
    producer().listen(0);
  }

  /// librdkafka sends within `linger.ms` by itself.
  void flush() override { producer().listen(0); }

  uint64_t sync() override {
    producer().sync();
    return 0;
  }

  bool can_resume() const override { return false; }
  void finish() override { sync(); }

 private:
  Producer& producer() { return channel_->producer(); }

  void prepare(const Batch& batch) {
    messages_.assign(batch.rows, {});
    encoder_->encode(batch, messages_);
  }

  Schema columns_;
  std::optional<size_t> key_;
  Stamps stamps_;
  LineFormatter formatter_;
  size_t rows_at_once_;
  Portion text_size_;
  std::shared_ptr<Channel> channel_;
  std::unique_ptr<RowEncoder> encoder_;
  std::vector<rd_kafka_message_t> messages_;
};

/// Without a `channel`, it opens its own.
std::unique_ptr<Sink> make_sink(const WriteRequest& request, std::shared_ptr<Channel> channel) {
  const SinkSettings settings = parse_sink_url(request.path);
  if (!request.format.empty() && request.format != (settings.registry ? "avro" : "ndjson")) {
    throw Error(ErrorKind::Usage,
                fmt::format("a topic takes {} messages, not --format {}",
                            settings.registry ? "Avro" : "JSON", request.format),
                {}, "its URL says which: ?format=avro&registry=URL");
  }
  return std::make_unique<TopicSink>(settings, request, std::move(channel));
}

}  // namespace

std::unique_ptr<Sink> open_sink(const WriteRequest& request) {
  if (is_exactly_once(request.path)) {
    throw Error(ErrorKind::Usage, "guarantee=exactly-once is for `tenon run` with --checkpoint");
  }
  return make_sink(request, nullptr);
}

std::unique_ptr<Sink> open_sink_within(Transactions& transactions, const WriteRequest& request) {
  return make_sink(request, transactions.channel());
}

}  // namespace tenon::io::kafka
