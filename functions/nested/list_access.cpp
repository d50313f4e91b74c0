// Looking into lists, and the subscripts of strings.

#include <algorithm>

#include "functions/items.h"
#include "functions/table.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

Item element_at(Items list, int64_t place) {
  return list[place < 0 ? list.size() + place : place - 1];
}

/// From 0, and without the end, for places from 1 that include both ends and may count backward.
std::pair<int64_t, int64_t> sliced(int64_t size, int64_t first, int64_t last) {
  const int64_t begin = std::clamp<int64_t>(first < 0 ? size + first : first - 1, 0, size);
  return {begin, std::clamp(last < 0 ? size + last + 1 : last, begin, size)};
}

Text slice_of_list(const Call& call, Items list, int64_t first, int64_t last) {
  const auto [begin, end] = sliced(static_cast<int64_t>(list.size()), first, last);
  const std::span<Item> items = new_items(end - begin, call.arena());
  for (size_t index = 0; index < items.size(); ++index) {
    items[index] = list[begin + index];
  }
  return result_of(call, items);
}

Text slice_of_text(Text text, int64_t first, int64_t last) {
  const auto [begin, end] = sliced(utf8::length(text), first, last);
  return utf8::prefix(text.substr(utf8::prefix(text, begin).size()), end - begin);
}

std::optional<int32_t> place_in(const ItemOrder& order, const Items& list, Item wanted) {
  for (size_t index = 0; index < list.size(); ++index) {
    if (order.same(list[index], wanted)) {
      return static_cast<int32_t>(index + 1);
    }
  }
  return std::nullopt;
}

bool list_contains(const Call& call, Items list, Datum wanted) {
  return place_in(ItemOrder(call.type(1)), list, wanted).has_value();
}

std::optional<int32_t> list_position(const Call& call) {
  return place_in(ItemOrder(call.type(1)), items_of(call, 0), call.value(1));
}

/// As IN of a subquery: unknown where a NULL might have matched.
std::optional<bool> equals_any(const Call& call) {
  const ItemOrder order(call.type(0));
  const Items list = items_of(call, 1);
  const Item wanted = call.value(0);
  if (wanted && place_in(order, list, wanted)) {
    return true;
  }
  const bool is_unknown = wanted ? place_in(order, list, Item()).has_value() : list.size() > 0;
  return is_unknown ? std::nullopt : std::optional(false);
}

/// Whether some element of `sought` is in `list`, or is not. NULLs do not count.
template <bool IsIn>
bool has_element(const Call& call, Items list, Items sought) {
  const ItemOrder order(element_of(call.type(0)));
  for (size_t index = 0; index < sought.size(); ++index) {
    if (sought[index] && place_in(order, list, sought[index]).has_value() == IsIn) {
      return true;
    }
  }
  return false;
}

bool has_all(const Call& call, Items list, Items sought) {
  return !has_element<false>(call, list, sought);
}

}  // namespace

void add_list_access(Table& table) {
  using enum TypeId;
  constexpr std::string_view kExtract = "list_extract list_element array_extract";
  constexpr std::string_view kSlice = "list_slice array_slice";
  table.add<element_at>(kExtract).as({AnyList, BigInt}, kAnyType).unifies();
  table.add<[](Text text, int64_t place) {
    return place == 0 ? text.substr(0, 0) : slice_of_text(text, place, place);
  }>(kExtract);
  table.add<slice_of_list>(kSlice).as({AnyList, BigInt, BigInt}, AnyList).unifies();
  table.add<slice_of_text>(kSlice);
  table
      .add<[](Items list) { return static_cast<int64_t>(list.size()); }>(
          "length len array_length char_length character_length")
      .as({AnyList}, BigInt)
      .within(kLengths);
  table.add<list_contains>("list_contains list_has array_contains array_has contains")
      .as({AnyList, kAnyType}, Boolean)
      .unifies();
  table.add<list_position>("list_position list_indexof array_position array_indexof")
      .as({AnyList, kAnyType}, Integer)
      .nulls(NullRule::Sees)
      .unifies();
  table.add<equals_any>("equals_any")
      .as({kAnyType, AnyList}, Boolean)
      .nulls(NullRule::Sees)
      .unifies();
  table.add<has_element<true>>("list_has_any array_has_any &&")
      .as({AnyList, AnyList}, Boolean)
      .unifies();
  table.add<has_all>("list_has_all array_has_all @>").as({AnyList, AnyList}, Boolean).unifies();
  table
      .add<[](const Call& call, Items sought, Items list) { return has_all(call, list, sought); }>(
          "<@")
      .as({AnyList, AnyList}, Boolean)
      .unifies();
}

}  // namespace tenon::functions
