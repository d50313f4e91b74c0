#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/nested_encoding.h"
#include "functions/native.h"

/// What the natives of nested values share.
namespace tenon::functions {

/// Nothing stands for NULL.
using Item = std::optional<Datum>;

/// A LIST, a STRUCT or a MAP, as the parameter of a native.
struct Items : NestedView {
  Items(const Type& type, Datum value) : NestedView(*type.nested, value.bytes()) {}
};

/// Under NullRule::Sees, a NULL has no items.
inline Items items_of(const Call& call, size_t argument) {
  return {call.type(argument), call.value(argument).value_or(Datum{})};
}

/// The call's result, made of these.
inline Text result_of(const Call& call, NestedItems items) {
  return encode_nested(*call.site.result.nested, items, call.arena());
}

/// A list of all that `produce(add)` adds. It runs twice: to count them, and to keep them.
template <typename Produce>
Text list_of_all(const Call& call, const Produce& produce) {
  size_t count = 0;
  produce([&](Item /*item*/) { ++count; });
  const std::span<Item> items = new_items(count, call.arena());
  count = 0;
  produce([&](Item item) { items[count++] = item; });
  return result_of(call, items);
}

template <TypeId Element>
void gives_list_of(CallSite& site) {
  site.result = list_type(Element);
}

/// Whether equal values of the type have equal bytes.
bool is_equal_by_bytes(const Type& type);

/// Appends bytes that order as DuckDB orders the values: NULL is equal to NULL, and comes last.
void append_order_key(const Type& type, Item value, std::string& out);

/// Compares values of one type by that order.
class ItemOrder {
 public:
  explicit ItemOrder(const Type& type) : type_(type), is_plain_(is_equal_by_bytes(type)) {}

  bool same(Item left, Item right) const;
  bool operator()(Item left, Item right) const { return key_of(left) < key_of(right); }

 private:
  std::string key_of(Item value) const;

  const Type& type_;
  bool is_plain_;
};

}  // namespace tenon::functions
