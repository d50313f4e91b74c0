#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "common/budget.h"
#include "connectors/formats/columnar/arrow_pool.h"
#include "connectors/formats/columnar/bridge.h"
#include "connectors/formats/columnar/libarrow.h"
#include "connectors/formats/mmdb/database.h"
#include "connectors/formats/mmdb/mmdb_format.h"
#include "connectors/formats/mmdb/network_walk.h"
#include "connectors/formats/mmdb/record_column.h"
#include "connectors/formats/mmdb/record_reader.h"
#include "connectors/formats/mmdb/record_set.h"
#include "connectors/formats/mmdb/value_shape.h"

namespace tenon::io {
namespace mmdb {
namespace {

std::shared_ptr<arrow::Field> network_field() {
  return arrow::field("network", arrow::utf8(),
                      arrow::key_value_metadata({"ARROW:extension:name"}, {"tenon.inet"}));
}

class MmdbFile final : public RecordFile {
 public:
  /// The file has no schema, so all of it is read to find one.
  explicit MmdbFile(const RecordBytes& bytes)
      : database_(bytes),
        records_(database_.handle().data_section_size),
        walk_(database_.handle()) {
    for (NetworkWalk walk = walk_; const std::optional<Network> network = walk.next(); ++rows_) {
      records_.add(network->record);
    }
    records_.number();
    shape_ = survey_records(database_.handle(), records_);
    fields_ = all_fields();
  }

  arrow_c::Owned<ArrowSchema> schema() const override {
    return to_c_schema(*arrow::schema(fields_));
  }

  std::optional<uint64_t> rows() const override { return rows_; }

  uint64_t select(const Selection& selection) override {
    selection_ = selection;
    const Account& account = selection.batch.account;
    pool_->count_in(account);
    reservation_ = Reservation(account, records_.held_bytes());
    columns_.resize(fields_.size() - 1);
    arrow::FieldVector selected;
    selected.reserve(selection.columns.size());
    pool_->failure().rethrow_after([&] {
      for (const int column : selection.columns) {
        selected.push_back(fields_[column]);
        if (column > 0) {
          const ValueShape& shape = has_maps() ? shape_.members[column - 1] : shape_;
          columns_[column - 1] =
              std::make_unique<RecordColumn>(shape, records_.count(), account, pool_.get());
        }
      }
      decode_records();
    });
    fields_ = std::move(selected);
    return 0;
  }

  arrow_c::SharedArray next() override {
    std::shared_ptr<arrow::RecordBatch> batch;
    pool_->failure().rethrow_after([&] { batch = next_batch(); });
    return batch->num_rows() > 0 ? to_c_batch(*batch) : nullptr;
  }

  double progress() const override {
    return static_cast<double>(rows_given_) / static_cast<double>(std::max<uint64_t>(rows_, 1));
  }

 private:
  /// Otherwise the records have no keys, and are one column.
  bool has_maps() const { return shape_.kind == ValueShape::Kind::Map; }

  arrow::FieldVector all_fields() const {
    arrow::FieldVector fields = {network_field()};
    if (!has_maps()) {
      fields.push_back(arrow::field("value", RecordColumn::type_of(shape_)));
      return fields;
    }
    const std::vector<std::string> names = with_member_names({fields[0]->name()}, shape_);
    fields.reserve(names.size());
    for (const ValueShape& member : shape_.members) {
      fields.push_back(arrow::field(names[fields.size()], RecordColumn::type_of(member)));
    }
    return fields;
  }

  void decode_records() {
    if (std::ranges::none_of(selection_.columns, [](int column) { return column > 0; })) {
      return;
    }
    records_.for_each([this](uint32_t offset) { decode_record(offset); });
    for (const std::unique_ptr<RecordColumn>& column : columns_) {
      if (column) {
        column->finish();
      }
    }
  }

  void decode_record(uint32_t offset) {
    const uint32_t record = records_.number_of(offset);
    RecordReader reader(database_.handle(), offset);
    if (!has_maps()) {
      columns_[0]->set(record, reader, reader.root());
      return;
    }
    reader.for_each(reader.root(), [&](std::string_view key, const Entry& value) {
      if (const std::unique_ptr<RecordColumn>& column = columns_[shape_.member_of_key.at(key)]) {
        column->set(record, reader, value);
      }
    });
  }

  std::shared_ptr<arrow::RecordBatch> next_batch() {
    const size_t row_bytes = kLongestCidr + (fields_.size() * sizeof(int32_t));
    const size_t most = std::min(selection_.rows, (selection_.batch.bytes() / row_bytes) + 1);
    const bool wants_networks = std::ranges::contains(selection_.columns, 0);
    arrow::StringBuilder networks(pool_.get());
    std::vector<uint32_t> records(std::min<uint64_t>(most, rows_ - rows_given_));
    for (uint32_t& record : records) {
      const Network network = walk_.next().value();
      record = records_.number_of(network.record);
      if (wants_networks) {
        std::array<char, kLongestCidr> text;
        check(networks.Append(std::string_view(text.data(), format_cidr(network, text.data()))));
      }
    }
    rows_given_ += records.size();
    arrow::ArrayVector arrays;
    arrays.reserve(fields_.size());
    for (const int column : selection_.columns) {
      arrays.push_back(column == 0 ? take(networks.Finish())
                                   : columns_[column - 1]->gather(records));
    }
    return arrow::RecordBatch::Make(arrow::schema(fields_), std::ssize(records), std::move(arrays));
  }

  std::shared_ptr<ArrowPool> pool_ = std::make_shared<ArrowPool>(ArrowPool::OnRefusal::Fail);
  Database database_;
  RecordSet records_;
  Reservation reservation_;
  ValueShape shape_;
  arrow::FieldVector fields_;
  Selection selection_;
  /// Those after `network`. One that is not selected is null.
  std::vector<std::unique_ptr<RecordColumn>> columns_;

  NetworkWalk walk_;
  uint64_t rows_ = 0;
  uint64_t rows_given_ = 0;
};

}  // namespace
}  // namespace mmdb

std::unique_ptr<RecordFile> open_mmdb_file(const RecordBytes& bytes) {
  return std::make_unique<mmdb::MmdbFile>(bytes);
}

}  // namespace tenon::io
