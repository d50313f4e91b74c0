#include "common/arrow/finer_times.h"

#include <memory>
#include <string_view>
#include <utility>

#include "common/error.h"
#include "common/nested_type.h"

namespace tenon::arrow_c {
namespace {

Type with_nanos(std::string_view format, Type type) {
  if (type.nested) {
    auto nested = std::make_shared<NestedType>(*type.nested);
    for (size_t index = 0; index < nested->child_spellings.size(); ++index) {
      Type& child = nested->children[index].type;
      child = with_nanos(nested->child_spellings[index].format, child);
    }
    type.nested = std::move(nested);
  }
  return type.is_timestamp() && format.starts_with("tsn") ? TypeId::TimestampNs : type;
}

}  // namespace

std::optional<Type> type_with_nanos(const ArrowSchema& field, const Type& type) {
  Type finer = with_nanos((field.dictionary != nullptr ? *field.dictionary : field).format, type);
  return finer != type ? std::optional(std::move(finer)) : std::nullopt;
}

bool has_finer_times(const ArrowSchema& schema, const Field& column,
                     const std::function<SharedArray()>& next) {
  const Importer importer(schema, {column}, "");
  while (const SharedArray array = next()) {
    try {
      for (size_t begin = 0; std::cmp_less(begin, array->length);) {
        begin += importer.import(array, begin, array->length - begin).rows;
      }
    } catch (const Error&) {
      // Any other fault of these values is met again when the rows are read.
      return true;
    }
  }
  return false;
}

}  // namespace tenon::arrow_c
