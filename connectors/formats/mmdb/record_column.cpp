#include "connectors/formats/mmdb/record_column.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/type.h>

#include "connectors/formats/columnar/libarrow.h"
#include "connectors/formats/mmdb/append_entry.h"

namespace tenon::io::mmdb {
namespace {

constexpr int32_t kNoCode = -1;
/// A node of a hash map, and its bucket.
constexpr size_t kSharedValueBytes = 48;

}  // namespace

std::shared_ptr<arrow::DataType> RecordColumn::type_of(const ValueShape& shape) {
  return arrow::dictionary(arrow::int32(), arrow_type_of(shape));
}

RecordColumn::RecordColumn(const ValueShape& shape, size_t records, const Account& account,
                           arrow::MemoryPool* pool)
    : shape_(shape),
      pool_(pool),
      reservation_(account, records * sizeof(int32_t)),
      code_of_record_(records, kNoCode),
      builder_(take(arrow::MakeBuilder(arrow_type_of(shape), pool))) {}

void RecordColumn::set(uint32_t record, RecordReader& reader, const Entry& value) {
  int32_t& code = code_of_record_[record];
  if (code != kNoCode) {
    return;
  }
  code = static_cast<int32_t>(builder_->length());
  if (value.is_shared()) {
    const auto [known, is_new] = code_of_offset_.try_emplace(value.data.offset, code);
    if (!is_new) {
      code = known->second;
      return;
    }
    count_codes();
  }
  append_entry(reader, value, shape_, *builder_);
}

void RecordColumn::finish() {
  values_ = take(builder_->Finish());
  code_of_offset_ = decltype(code_of_offset_)();
  count_codes();
}

void RecordColumn::count_codes() {
  reservation_.resize((code_of_record_.size() * sizeof(int32_t)) +
                      (code_of_offset_.size() * kSharedValueBytes));
}

std::shared_ptr<arrow::Array> RecordColumn::gather(std::span<const uint32_t> records) const {
  arrow::Int32Builder codes(pool_);
  check(codes.Reserve(std::ssize(records)));
  for (const uint32_t record : records) {
    if (const int32_t code = code_of_record_[record]; code != kNoCode) {
      codes.UnsafeAppend(code);
    } else {
      codes.UnsafeAppendNull();
    }
  }
  return std::make_shared<arrow::DictionaryArray>(
      arrow::dictionary(arrow::int32(), values_->type()), take(codes.Finish()), values_);
}

}  // namespace tenon::io::mmdb
