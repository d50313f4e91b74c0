// Structs and maps, and the order of all nested values.

#include "functions/items.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

Text pack_struct(const Call& call) {
  const std::span<Item> fields = new_items(call.arguments.size(), call.arena());
  for (size_t index = 0; index < fields.size(); ++index) {
    fields[index] = call.value(index);
  }
  return result_of(call, fields);
}

Text order_key(const Call& call, Datum value) {
  std::string key;
  append_order_key(call.type(0), value, key);
  return call.arena().copy(key);
}

/// The place of the key's value among the items of the map.
std::optional<size_t> find_key(const Call& call, const Items& map, Datum key) {
  const ItemOrder order(call.type(1));
  for (size_t index = 0; index < map.size(); index += 2) {
    if (order.same(map[index], key)) {
      return index + 1;
    }
  }
  return std::nullopt;
}

Item value_of_key(const Call& call, Items map, Datum key) {
  return find_key(call, map, key).and_then([&](size_t place) { return map[place]; });
}

void take_key(CallSite& site) {
  site.arguments[1].type = site.arguments[0].type.nested->item_type(0);
}

void take_key_give_value(CallSite& site) {
  take_key(site);
  site.result = site.arguments[0].type.nested->item_type(1);
}

/// The keys for 0, and the values for 1.
template <size_t Part>
Text list_part(const Call& call, Items map) {
  return list_of_all(call, [&](const auto& add) {
    for (size_t index = Part; index < map.size(); index += 2) {
      add(map[index]);
    }
  });
}

template <size_t Part>
void give_part(CallSite& site) {
  site.result = list_type(site.arguments[0].type.nested->item_type(Part));
}

}  // namespace

void add_structs(Table& table) {
  using enum TypeId;
  // The binder gives it its type, which holds the names.
  table.add<pack_struct>("struct_pack").as({kAnyType}, AnyStruct).variadic().nulls(NullRule::Sees);
  table.add<order_key>("order_key").as({kAnyType}, Blob).takes_whole();
  table.add<value_of_key>("map_extract_value")
      .as({AnyMap, kAnyType}, kAnyType)
      .takes_whole()
      .resolve(take_key_give_value);
  table
      .add<[](const Call& call, Items map, Datum key) {
        return find_key(call, map, key).has_value();
      }>("map_contains contains")
      .as({AnyMap, kAnyType}, Boolean)
      .takes_whole()
      .resolve(take_key);
  table.add<list_part<0>>("map_keys").as({AnyMap}, AnyList).resolve(give_part<0>);
  table.add<list_part<1>>("map_values").as({AnyMap}, AnyList).resolve(give_part<1>);
  table.add<[](Items map) { return map.size() / 2; }>("cardinality").as({AnyMap}, UBigInt);
}

}  // namespace tenon::functions
