#pragma once

#include <span>

#include "codegen/expr/emitter.h"
#include "runtime/abi/row_layout.h"

/// SQL values in memory, and as keys. Build and probe code both come from here, so they agree.
namespace tenon::codegen {

struct TypedValue {
  Type type;
  SqlValue value;
};

/// `origin` is that of the TableView, for a row that may be mapped.
SqlValue load_field(const runtime::RowLayout& layout, size_t field, Val row, Val origin = {});
/// Writes the value, or zeros for NULL, but not its validity.
void store_field(const runtime::RowLayout& layout, size_t field, Val row, const SqlValue& value);

/// `array` is a runtime::ValueArray.
SqlValue load_element(const Type& type, Val array, Val index);
void store_element(const Type& type, Val array, Val index, const SqlValue& value);

/// Equal values hash alike. A NULL must be all zeros, as `zeroed_if_null` makes it.
Val hash_of(Builder& builder, std::span<const TypedValue> values);
SqlValue zeroed_if_null(const SqlValue& value);

/// Whether the two are equal, without regard to `valid`.
Val same_data(const Type& type, const SqlValue& left, const SqlValue& right);
/// IS NOT DISTINCT FROM.
Val same_value(const Type& type, const SqlValue& left, const SqlValue& right);

/// An I64 that never falls as the value rises.
Val order_of(const Type& type, const SqlValue& value);
/// Whether `order_of` tells all values apart.
bool has_exact_order(const Type& type);

}  // namespace tenon::codegen
