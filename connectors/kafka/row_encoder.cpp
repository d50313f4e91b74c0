#include "connectors/kafka/row_encoder.h"

#include <string>
#include <vector>

#include "common/text/convert.h"
#include "connectors/formats/avro/registry.h"
#include "connectors/formats/avro/value_writer.h"
#include "connectors/formats/lines/line_formatter.h"

namespace tenon::io::kafka {
namespace {

class KeyEncoder {
 public:
  /// `frame` begins each key of Avro, and is empty for keys of text.
  KeyEncoder(const Schema& columns, std::optional<size_t> column, std::string frame = {})
      : column_(column), type_(column ? columns[*column].type : Type()), frame_(std::move(frame)) {}

  void encode(const Batch& batch, std::span<rd_kafka_message_t> messages) {
    keys_.resize(column_ ? batch.rows : 0);
    for (size_t row = 0; row < keys_.size(); ++row) {
      if (const std::optional<Datum> key = batch.columns[*column_].datum_at(row)) {
        spell(*key, keys_[row]);
        messages[row].key = keys_[row].data();
        messages[row].key_len = keys_[row].size();
      }
    }
  }

 private:
  void spell(Datum key, std::string& out) const {
    if (frame_.empty()) {
      out = type_.id == TypeId::Blob ? std::string(key.bytes()) : format_value(type_, key);
    } else {
      out = frame_;
      avro::put_value(type_, key, out);
    }
  }

  std::optional<size_t> column_;
  Type type_;
  std::string frame_;
  std::vector<std::string> keys_;
};

class JsonEncoder final : public RowEncoder {
 public:
  JsonEncoder(const Schema& columns, KeyEncoder keys)
      : formatter_(columns, {.is_json = true}), keys_(std::move(keys)) {}

  void encode(const Batch& batch, std::span<rd_kafka_message_t> messages) override {
    text_.size = 0;
    formatter_.append(batch, text_);
    // JSON has no line feed but the one that ends a row.
    size_t begin = 0;
    for (rd_kafka_message_t& message : messages) {
      message.payload = text_.memory.data() + begin;
      message.len = text_.view().find('\n', begin) - begin;
      begin += message.len + 1;
    }
    keys_.encode(batch, messages);
  }

 private:
  LineFormatter formatter_;
  KeyEncoder keys_;
  TextBuffer text_;
};

class AvroEncoder final : public RowEncoder {
 public:
  AvroEncoder(Schema columns, std::string frame, KeyEncoder keys)
      : columns_(std::move(columns)), frame_(std::move(frame)), keys_(std::move(keys)) {}

  void encode(const Batch& batch, std::span<rd_kafka_message_t> messages) override {
    bytes_.clear();
    for (size_t row = 0; row < batch.rows; ++row) {
      const size_t begin = bytes_.size();
      bytes_ += frame_;
      avro::put_row(columns_, batch, row, bytes_);
      messages[row].len = bytes_.size() - begin;
    }
    char* next = bytes_.data();
    for (rd_kafka_message_t& message : messages) {
      message.payload = next;
      next += message.len;
    }
    keys_.encode(batch, messages);
  }

 private:
  Schema columns_;
  std::string frame_;
  KeyEncoder keys_;
  std::string bytes_;
};

}  // namespace

std::unique_ptr<RowEncoder> make_row_encoder(const SinkSettings& settings, const Schema& columns,
                                             std::optional<size_t> key, const Host& host) {
  if (!settings.registry) {
    return std::make_unique<JsonEncoder>(columns, KeyEncoder(columns, key));
  }
  avro::Registry registry(*settings.registry, host);
  std::string frame =
      registry.add(settings.registry->value_subject, avro::row_schema(columns, host.warn));
  std::string key_frame;
  if (key && !settings.has_text_keys) {
    key_frame = registry.add(settings.registry->key_subject,
                             avro::value_schema(columns[*key].type, host.warn));
  }
  return std::make_unique<AvroEncoder>(columns, std::move(frame),
                                       KeyEncoder(columns, key, std::move(key_frame)));
}

}  // namespace tenon::io::kafka
