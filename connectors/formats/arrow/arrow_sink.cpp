#include <utility>

#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "common/arrow/inet_mark.h"
#include "common/names.h"
#include "connectors/formats/arrow/arrow_format.h"
#include "connectors/formats/columnar/arrow_output.h"
#include "connectors/formats/columnar/record_sink.h"

namespace tenon::io {
namespace {

std::shared_ptr<arrow::Schema> marked_schema(const Schema& columns) {
  const std::shared_ptr<arrow::Schema> plain = to_arrow_schema(columns);
  arrow::FieldVector fields = plain->fields();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type.id == TypeId::Inet) {
      fields[i] =
          fields[i]->WithMetadata(arrow::key_value_metadata({arrow_c::kInetMark}, {"true"}));
    }
  }
  return arrow::schema(std::move(fields), plain->metadata());
}

class IpcEncoder final : public RecordEncoder {
 public:
  IpcEncoder(ByteWriter& bytes, const WriteRequest& request, bool as_stream)
      : output_(bytes, "Arrow IPC", request.host),
        columns_(request.columns),
        as_stream_(as_stream) {
    output_.guard([this] {
      schema_ = marked_schema(columns_);
      auto options = arrow::ipc::IpcWriteOptions::Defaults();
      options.memory_pool = output_.pool();
      writer_ = take(as_stream_ ? arrow::ipc::MakeStreamWriter(&output_, schema_, options)
                                : arrow::ipc::MakeFileWriter(&output_, schema_, options));
    });
  }
  ~IpcEncoder() override { output_.abandon(); }

  void write(Batch batch) override {
    output_.guard([&] {
      check(writer_->WriteRecordBatch(*to_arrow_batch(columns_, std::move(batch), schema_)));
    });
  }

  bool can_be_read_early() const override { return as_stream_; }

  void close() override {
    output_.guard([this] { check(writer_->Close()); });
  }

 private:
  ArrowOutput output_;
  Schema columns_;
  bool as_stream_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<Sink> make_arrow_sink(std::unique_ptr<ByteWriter> bytes,
                                      const WriteRequest& request) {
  const bool as_stream = !bytes->file().is_file() || lower_ascii(request.path).ends_with(".arrows");
  auto encoder = std::make_unique<IpcEncoder>(*bytes, request, as_stream);
  return make_record_sink(std::move(bytes), std::move(encoder), request);
}

}  // namespace tenon::io
