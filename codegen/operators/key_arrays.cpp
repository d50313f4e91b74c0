#include "codegen/operators/key_arrays.h"

#include "codegen/operators/values.h"

namespace tenon::codegen {

KeyArray line_up_column(KernelWriter& kernel, size_t column, const Type& type, size_t spare) {
  Builder& builder = kernel.builder();
  const Val address = builder.scratch(sizeof(runtime::KeyArray));
  builder.call("line_up", runtime::line_up, kernel.column_view(column),
               builder.i32(size_of(type.storage())), kernel.row_numbers(0), kernel.tuple_count(),
               kernel.value_array(spare), address);
  return {address, builder.load(Kind::Ptr, address + offsetof(runtime::KeyArray, values)),
          builder.load(Kind::Ptr, address + offsetof(runtime::KeyArray, valid))};
}

KeyArray line_up_widened(KernelWriter& kernel, const Expr& key, size_t index, size_t wide) {
  Builder& builder = kernel.builder();
  const Val array = kernel.value_array(index);
  const KeyArray keys{builder.scratch(sizeof(runtime::KeyArray)), kernel.scratch(wide),
                      array + offsetof(runtime::ValueArray, valid)};
  kernel.for_each_tuple([&](Val tuple) {
    const SqlValue value = kernel.evaluate(key);
    store_element(key.type, array, tuple, value);
    builder.store_at(keys.values, tuple,
                     key.type.is_unsigned() ? value.data.resize(Kind::I64)
                                            : value.data.resize_signed(Kind::I64));
  });
  builder.store(keys.address + offsetof(runtime::KeyArray, values), keys.values);
  builder.store(keys.address + offsetof(runtime::KeyArray, valid), keys.valid);
  return keys;
}

}  // namespace tenon::codegen
