#include "connectors/formats/parquet/parquet_quirks.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <arrow/extension_type.h>
#include <arrow/type.h>

namespace tenon::io {
namespace {

/// What lies behind a NULL may count too, which costs only statistics.
template <typename Real>
bool any_is_nan(const arrow::ArrayData& data) {
  bool any = false;
  for (const Real value : std::span(data.GetValues<Real>(1), data.length)) {
    any |= std::isnan(value);
  }
  return any;
}

std::shared_ptr<arrow::DataType> storage_of(const std::shared_ptr<arrow::DataType>& type) {
  return type->id() == arrow::Type::EXTENSION
             ? static_cast<const arrow::ExtensionType&>(*type).storage_type()
             : type;
}

}  // namespace

bool has_nan(const arrow::ArrayData& data) {
  switch (data.type->storage_id()) {
    case arrow::Type::FLOAT:
      return any_is_nan<float>(data);
    case arrow::Type::DOUBLE:
      return any_is_nan<double>(data);
    default:
      return std::ranges::any_of(data.child_data,
                                 [](const auto& child) { return has_nan(*child); });
  }
}

bool has_missing_fixed_list(const arrow::ArrayData& data, bool is_within_null) {
  const bool has_null = is_within_null || data.GetNullCount() > 0;
  return (has_null && data.type->storage_id() == arrow::Type::FIXED_SIZE_LIST) ||
         std::ranges::any_of(data.child_data, [&](const auto& child) {
           return has_missing_fixed_list(*child, has_null);
         });
}

std::shared_ptr<arrow::Field> without_fixed_lists(const std::shared_ptr<arrow::Field>& field) {
  const std::shared_ptr<arrow::DataType> type = storage_of(field->type());
  arrow::FieldVector children = type->fields();
  std::ranges::transform(children, children.begin(), without_fixed_lists);
  switch (type->id()) {
    case arrow::Type::FIXED_SIZE_LIST:
    case arrow::Type::LIST:
      return field->WithType(arrow::list(children[0]))->RemoveMetadata();
    case arrow::Type::LARGE_LIST:
      return field->WithType(arrow::large_list(children[0]));
    case arrow::Type::STRUCT:
      return field->WithType(arrow::struct_(children));
    case arrow::Type::MAP:
      return field->WithType(std::make_shared<arrow::MapType>(children[0]));
    default:
      return field;
  }
}

}  // namespace tenon::io
