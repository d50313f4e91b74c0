#include "codegen/expr/values.h"

#include <string>

#include "codegen/ir/module.h"
#include "common/text/exact.h"

namespace tenon::codegen {

SqlValue null_value(Builder& builder, const Type& type) {
  if (type.is_bytes()) {
    return {builder.pointer(""), builder.i64(0), builder.boolean(false)};
  }
  return {builder.constant(kind_of(type.storage()), 0), {}, builder.boolean(false)};
}

SqlValue constant_value(Builder& builder, const Value& value) {
  const Type& type = value.type();
  if (value.is_null()) {
    return null_value(builder, type);
  }
  const Val valid = builder.boolean(true);
  const Kind kind = kind_of(type.storage());
  if (type.is_bytes()) {
    builder.module().memory().take(value.datum().bytes().size());
    const auto* kept = builder.module().keep(std::make_shared<std::string>(value.datum().bytes()));
    return {builder.pointer(kept->data()), builder.i64(kept->size()), valid};
  }
  if (type.is_floating()) {
    const Kind bits = kind == Kind::F32 ? Kind::I32 : Kind::I64;
    return {builder.constant(bits, value.datum().low).reinterpret(kind), {}, valid};
  }
  return {builder.constant(kind, exact_value(type, value.datum())), {}, valid};
}

SqlValue select_value(Val condition, const SqlValue& then, const SqlValue& otherwise) {
  const auto choose = [&](Val left, Val right) {
    return left.raw == right.raw ? left : condition.builder->select(condition, left, right);
  };
  return {choose(then.data, otherwise.data), choose(then.size, otherwise.size),
          choose(then.valid, otherwise.valid)};
}

void store_datum(Val address, const SqlValue& value) {
  address.builder->store(address, value.data);
  if (value.size) {
    address.builder->store(address + offsetof(Datum, high), value.size);
  }
}

SqlValue load_datum(Val address, const Type& type) {
  Builder& builder = *address.builder;
  return {builder.load(kind_of(type.storage()), address),
          type.is_bytes() ? builder.load(Kind::I64, address + offsetof(Datum, high)) : Val{}};
}

SqlVariable::SqlVariable(Builder& builder, const Type& type) {
  const SqlValue null = null_value(builder, type);
  data_ = builder.variable(null.data);
  valid_ = builder.variable(null.valid);
  if (null.size) {
    size_ = builder.variable(null.size);
  }
}

void SqlVariable::set(const SqlValue& value) {
  data_.set(value.data);
  valid_.set(value.valid);
  if (value.size) {
    size_.set(value.size);
  }
  always_valid_ = always_valid_ && value.valid.known() == 1;
}

SqlValue SqlVariable::get() const {
  return {data_.get(), size_.address ? size_.get() : Val{},
          always_valid_ ? data_.address.builder->boolean(true) : valid_.get()};
}

}  // namespace tenon::codegen
