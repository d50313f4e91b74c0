#include "codegen/expr/list_loop.h"

#include <cstddef>
#include <memory>

#include "codegen/expr/values.h"
#include "codegen/ir/module.h"
#include "common/nested_encoding.h"
#include "functions/native.h"

namespace tenon::codegen {
namespace {

/// It lies in the kernel's stack frame.
struct ListLoop {
  /// The element that was read, the value to add, and at last the new list.
  Datum current;
  NestedView source;
  std::span<std::optional<Datum>> made;
  size_t count = 0;
};

bool open_loop(CallContext* context, ListLoop* loop, const NestedType* type, const char* bytes,
               uint64_t size) {
  try {
    const NestedView source(*type, {bytes, size});
    std::construct_at(loop, Datum::of<uint64_t>(source.size()), source,
                      new_items(source.size(), context->arena));
    return true;
  } catch (...) {
    functions::run_out_of_memory(*context);
    return false;
  }
}

bool read_element(ListLoop* loop, uint64_t index) {
  const std::optional<Datum> element = loop->source[index];
  loop->current = element.value_or(Datum::of_bytes(""));
  return element.has_value();
}

void add_element(ListLoop* loop, bool is_valid) {
  loop->made[loop->count++] = is_valid ? std::optional(loop->current) : std::nullopt;
}

bool close_loop(CallContext* context, ListLoop* loop, const NestedType* type) {
  try {
    loop->current =
        Datum::of_bytes(encode_nested(*type, loop->made.first(loop->count), context->arena));
    return true;
  } catch (...) {
    functions::run_out_of_memory(*context);
    return false;
  }
}

}  // namespace

SqlValue emit_list_loop(const ExprScope& scope, const Expr& lambda, const SqlValue& list,
                        const std::function<SqlValue(const ListItem&)>& body) {
  Builder& builder = scope.builder;
  const Type& from = lambda.args[0]->type;
  const auto kept = [&](const Type& type) {
    return builder.pointer(builder.module().keep(std::make_shared<NestedType>(*type.nested)));
  };
  const auto require = [&](Val succeeded) {
    builder.when(!succeeded, scope.on_trap, Odds::Unlikely);
  };
  const Val loop = builder.scratch(sizeof(ListLoop));
  require(builder.call("open_loop", open_loop, scope.context, loop, kept(from), list.data,
                       builder.select(list.valid, list.size, 0)));

  builder.for_each(builder.i64(0), builder.load(Kind::I64, loop), [&](Val index) {
    const Val is_valid = builder.call("read_element", read_element, loop, index);
    SqlValue element = load_datum(loop, element_of(from));
    element.valid = is_valid;
    const SqlValue value = body({element, {index + 1, {}, builder.boolean(true)}});
    if (lambda.kind == ExprKind::Filter) {
      builder.when(value.data, [&] { builder.call("add_element", add_element, loop, is_valid); });
    } else {
      store_datum(loop, value);
      builder.call("add_element", add_element, loop, value.valid);
    }
  });

  require(builder.call("close_loop", close_loop, scope.context, loop, kept(lambda.type)));
  SqlValue result = load_datum(loop, lambda.type);
  result.valid = list.valid;
  return result;
}

}  // namespace tenon::codegen
