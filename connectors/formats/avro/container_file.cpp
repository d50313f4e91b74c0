#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "common/arrow/export.h"
#include "common/options.h"
#include "connectors/formats/avro/block_codec.h"
#include "connectors/formats/avro/column_types.h"
#include "connectors/formats/avro/container.h"
#include "connectors/formats/avro/value_reader.h"

namespace tenon::io::avro {
namespace {

/// The bytes of a file or a pipe, in order.
class ContainerBytes {
 public:
  explicit ContainerBytes(RecordBytes bytes)
      : bytes_(std::move(bytes)), stream_(bytes_.pipe ? bytes_.pipe->consume() : nullptr) {}

  uint64_t offset() const { return offset_; }
  double progress() const {
    return bytes_.size == 0 ? 0 : static_cast<double>(offset_) / static_cast<double>(bytes_.size);
  }

  /// Nothing at the end.
  std::optional<int64_t> next_long() {
    constexpr size_t kLongestNumber = 10;
    std::string digits;
    char byte = 0;
    while (digits.size() < kLongestNumber && fill(&byte, 1) == 1) {
      digits += byte;
      if (static_cast<uint8_t>(byte) < 0x80) {
        break;
      }
    }
    return digits.empty() ? std::nullopt : std::optional(Cursor(digits).read_long());
  }

  int64_t read_long() {
    const std::optional<int64_t> number = next_long();
    if (!number) {
      throw Damage("it is cut short");
    }
    return *number;
  }

  /// `room` grows with the bytes that come, whatever `count` promises.
  std::string_view read(uint64_t count, Buffer& room) {
    constexpr size_t kStep = size_t{256} << 10;
    if (count > limits::kRecordBytes) {
      throw Damage(fmt::format("a block declares more than {} MiB", limits::kRecordBytes >> 20));
    }
    for (size_t size = 0; size < count; size += kStep) {
      const size_t step = std::min(kStep, count - size);
      room.reserve(size + step, size);
      if (fill(room.data() + size, step) < step) {
        throw Damage("it is cut short");
      }
    }
    return {room.data(), count};
  }

  std::string read_text(uint64_t count) {
    Buffer room;
    return std::string(read(count, room));
  }

 private:
  size_t fill(char* out, size_t count) {
    if (stream_) {
      count = bytes_.pipe->fill(*stream_, out, count);
    } else {
      count = std::min(count, bytes_.size - offset_);
      bytes_.file->read_known(offset_, out, count);
    }
    offset_ += count;
    return count;
  }

  RecordBytes bytes_;
  std::unique_ptr<ByteStream> stream_;
  uint64_t offset_ = 0;
};

class ContainerFile final : public RecordFile {
 public:
  explicit ContainerFile(const RecordBytes& bytes) : in_(bytes), is_pipe_(bytes.pipe != nullptr) {
    if (in_.read_text(kContainerMagic.size()) != kContainerMagic) {
      throw Damage("it does not begin as an Avro container file does");
    }
    const Options metadata = read_metadata();
    if (!metadata.contains("avro.schema")) {
      throw Damage("its header holds no schema");
    }
    definition_.add(metadata.at("avro.schema"));
    codec_.emplace(metadata.contains("avro.codec") ? metadata.at("avro.codec") : "null");
    sync_ = in_.read_text(kSyncBytes);
    columns_ = selected_ = columns_of(definition_.root());
  }

  arrow_c::Owned<ArrowSchema> schema() const override {
    arrow_c::Owned<ArrowSchema> schema;
    arrow_c::export_schema(selected_, schema.get());
    return schema;
  }

  uint64_t select(const Selection& selection) override {
    selection_ = selection;
    Reading reading{.columns = columns_, .wanted = std::vector(columns_.size(), false)};
    selected_.clear();
    for (const int column : selection.columns) {
      reading.wanted[column] = true;
      selected_.push_back(columns_[column]);
    }
    plan_ = resolve(definition_.root(), reading).step;
    return 0;
  }

  arrow_c::SharedArray next() override {
    const AccountScope scope(selection_.batch.account);
    std::vector<ColumnBuilder> builders;
    builders.reserve(selected_.size());
    for (const Field& column : selected_) {
      builders.emplace_back(column.type.storage());
    }
    Batch batch;
    const size_t most_bytes = selection_.batch.bytes();
    // The rows of a pipe do not wait for its next block.
    for (size_t bytes = 0; batch.rows < selection_.rows && bytes <= most_bytes &&
                           (rows_left_ > 0 || ((batch.rows == 0 || !is_pipe_) && open_block()));
         ++batch.rows) {
      bytes = append_row(builders);
    }
    if (batch.rows == 0) {
      return nullptr;
    }
    batch.columns.reserve(builders.size());
    for (ColumnBuilder& builder : builders) {
      batch.columns.push_back(builder.finish());
    }
    arrow_c::Owned<ArrowArray> array;
    arrow_c::export_batch(selected_, std::move(batch), array.get());
    return arrow_c::adopt(array.get());
  }

  double progress() const override { return in_.progress(); }

 private:
  Options read_metadata() {
    Options metadata;
    for (int64_t count = in_.read_long(); count != 0; count = in_.read_long()) {
      if (count < 0) {
        in_.read_long();
      }
      for (; count != 0; count += count < 0 ? 1 : -1) {
        std::string key = in_.read_text(in_.read_long());
        std::string value = in_.read_text(in_.read_long());
        if (key == "avro.schema" || key == "avro.codec") {
          metadata[std::move(key)] = std::move(value);
        }
      }
    }
    return metadata;
  }

  /// Goes on to the next block that has rows, if there is one.
  bool open_block() {
    while (const std::optional<int64_t> rows = in_.next_long()) {
      const std::string_view packed = in_.read(in_.read_long(), packed_);
      if (in_.read_text(kSyncBytes) != sync_) {
        throw Damage(fmt::format("the block before byte {} lacks its marker", in_.offset()));
      }
      block_ = Cursor(codec_->decompress(packed, unpacked_));
      rows_left_ = *rows;
      block_.spend(rows_left_);
      if (rows_left_ > 0) {
        return true;
      }
      check_block_end();
    }
    return false;
  }

  void check_block_end() const {
    if (rows_left_ == 0) {
      block_.expect_end();
    }
  }

  /// Gives the size of the batch so far.
  size_t append_row(std::vector<ColumnBuilder>& builders) {
    arena_.clear();
    row_.assign(columns_.size(), std::nullopt);
    ++rows_read_;
    try {
      reader_.read_row(plan_, block_, columns_, row_);
    } catch (const Damage& damage) {
      throw Damage(fmt::format("row {}: {}", rows_read_, damage.what()));
    }
    --rows_left_;
    check_block_end();
    size_t bytes = 0;
    for (size_t i = 0; i < builders.size(); ++i) {
      builders[i].append_datum(row_[selection_.columns[i]]);
      bytes += builders[i].value_bytes();
    }
    return bytes;
  }

  ContainerBytes in_;
  bool is_pipe_;
  Definition definition_;
  std::optional<BlockCodec> codec_;
  std::string sync_;
  Schema columns_;
  Schema selected_;
  Selection selection_;
  Step plan_;

  Buffer packed_;
  Buffer unpacked_;
  Cursor block_;
  uint64_t rows_left_ = 0;
  uint64_t rows_read_ = 0;
  Arena arena_;
  ValueReader reader_{arena_};
  std::vector<Cell> row_;
};

}  // namespace

std::unique_ptr<RecordFile> open_container(const RecordBytes& bytes) {
  return std::make_unique<ContainerFile>(bytes);
}

}  // namespace tenon::io::avro
