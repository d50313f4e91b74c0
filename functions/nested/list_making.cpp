// Making lists: of values, of other lists, of numbers and of text.

#include <algorithm>
#include <functional>
#include <numeric>

#include "common/counted.h"
#include "common/error.h"
#include "common/names.h"
#include "functions/items.h"
#include "functions/table.h"
#include "functions/utf8.h"

namespace tenon::functions {
namespace {

template <typename Add>
void add_all(const Items& list, const Add& add) {
  for (size_t index = 0; index < list.size(); ++index) {
    add(list[index]);
  }
}

/// Each argument of the result's type gives its elements, and any other is one.
template <bool SeesNull>
Text put_together(const Call& call) {
  return list_of_all(call, [&](const auto& add) {
    for (size_t index = 0; index < call.arguments.size(); ++index) {
      const Item value = SeesNull ? call.value(index) : call.arguments[index];
      if (call.type(index) == call.site.result) {
        add_all(Items(call.type(index), value.value_or(Datum{})), add);
      } else {
        add(value);
      }
    }
  });
}

Text flattened(const Call& call, Items lists) {
  return list_of_all(call, [&](const auto& add) {
    add_all(lists, [&](Item list) {
      add_all(Items(element_of(call.type(0)), list.value_or(Datum{})), add);
    });
  });
}

void resolve_flatten(CallSite& site) {
  const Type inner = element_of(site.arguments[0].type);
  if (inner.id != TypeId::Null && !is_list(inner)) {
    throw Error(ErrorKind::Binder, "flatten takes a list of lists");
  }
  site.result = list_type(is_list(inner) ? element_of(inner) : inner);
  site.arguments[0].type = list_type(site.result);
}

std::span<Item> copy_of(const Call& call, const Items& list) {
  const std::span<Item> items = new_items(list.size(), call.arena());
  for (size_t index = 0; index < items.size(); ++index) {
    items[index] = list[index];
  }
  return items;
}

Text reversed(const Call& call, Items list) {
  const std::span<Item> items = copy_of(call, list);
  std::ranges::reverse(items);
  return result_of(call, items);
}

/// The words come after the list.
template <bool IsReversed>
Checked<Text> sorted(const Call& call, Items list) {
  bool descends = IsReversed;
  bool has_nulls_first = false;
  for (size_t index = 1; index < call.arguments.size(); ++index) {
    const std::string word = lower_ascii(call.arguments[index].bytes());
    const bool is_direction = index == 1 && !IsReversed;
    if (is_direction ? word != "asc" && word != "desc"
                     : word != "nulls first" && word != "nulls last") {
      return trap("an order other than ASC or DESC, or NULLS FIRST or NULLS LAST");
    }
    (is_direction ? descends : has_nulls_first) = word == "desc" || word == "nulls first";
  }
  const std::span<Item> items = copy_of(call, list);
  const ItemOrder before(element_of(call.type(0)));
  std::ranges::stable_sort(items, [&](const Item& left, const Item& right) {
    if (!left || !right) {
      return left.has_value() != right.has_value() && right.has_value() == has_nulls_first;
    }
    return descends ? before(right, left) : before(left, right);
  });
  return result_of(call, items);
}

/// In the order in which they first come, without NULL.
std::span<Item> distinct_items(const Call& call, const Items& list) {
  const std::span<Item> items = copy_of(call, list);
  const ItemOrder order(element_of(call.type(0)));
  Counted<uint32_t> places(items.size(), Account::current());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, order, [&](uint32_t place) { return list[place]; });
  for (size_t rank = 1; rank < places.size(); ++rank) {
    if (order.same(list[places[rank - 1]], list[places[rank]])) {
      items[places[rank]].reset();
    }
  }
  return {items.begin(), std::ranges::remove_if(items, std::logical_not()).begin()};
}

template <bool HasEnd>
Text numbers(const Call& call) {
  const size_t given = call.arguments.size();
  const auto argument = [&](size_t index) { return Int128{call.arguments[index].as<int64_t>()}; };
  const Int128 start = given > 1 ? argument(0) : 0;
  const Int128 step = given > 2 ? argument(2) : 1;
  const Int128 way = (argument(given > 1 ? 1 : 0) - start) * (step < 0 ? -1 : 1) - (HasEnd ? 0 : 1);
  const Int128 count = step == 0 || way < 0 ? 0 : (way / (step < 0 ? -step : step)) + 1;
  const std::span<Item> items = new_items(std::min<Int128>(count, SIZE_MAX), call.arena());
  for (size_t index = 0; index < items.size(); ++index) {
    items[index] = Datum::of(static_cast<int64_t>(start + (step * index)));
  }
  return result_of(call, items);
}

/// An empty separator parts all characters, and a NULL one none.
std::optional<Text> split(const Call& call) {
  if (!call.value(0)) {
    return std::nullopt;
  }
  const std::optional<Text> separator = call.value(1).transform(&Datum::bytes);
  return list_of_all(call, [&](const auto& add) {
    Text rest = call.arguments[0].bytes();
    while (separator) {
      const size_t end = separator->empty() ? utf8::first(rest).size() : rest.find(*separator);
      if (end >= rest.size()) {
        break;
      }
      add(Datum::of_bytes(rest.substr(0, end)));
      rest.remove_prefix(end + separator->size());
    }
    add(Datum::of_bytes(rest));
  });
}

void add_joining(Table& table) {
  using enum TypeId;
  const auto add = [&](std::string_view names, TypeList parameters) {
    return table.add<put_together<true>>(names)
        .as(parameters, AnyList)
        .nulls(NullRule::Sees)
        .unifies();
  };
  add("list_value list_pack", {});
  add("list_value list_pack", {kAnyType}).variadic();
  add("list_concat list_cat array_concat array_cat concat", {AnyList}).variadic();
  add("list_append array_append", {AnyList, kAnyType});
  add("list_prepend array_prepend", {kAnyType, AnyList});
  table.add<put_together<false>>("||").as({AnyList, AnyList}, AnyList).unifies();
  table.add<flattened>("flatten").as({AnyList}, AnyList).resolve(resolve_flatten);
}

void add_ordering(Table& table) {
  using enum TypeId;
  table.add<reversed>("list_reverse array_reverse").as({AnyList}, AnyList).unifies();
  for (const TypeList words :
       {TypeList{AnyList}, {AnyList, Varchar}, {AnyList, Varchar, Varchar}}) {
    const bool has_words = words.size() > 1;
    table.add<sorted<false>>("list_sort array_sort").as(words, AnyList).traps(has_words).unifies();
    if (words.size() < 3) {
      table.add<sorted<true>>("list_reverse_sort array_reverse_sort")
          .as(words, AnyList)
          .traps(has_words)
          .unifies();
    }
  }
  table
      .add<[](const Call& call, Items list) {
        return result_of(call, distinct_items(call, list));
      }>("list_distinct array_distinct")
      .as({AnyList}, AnyList)
      .unifies();
  table
      .add<[](const Call& call, Items list) { return distinct_items(call, list).size(); }>(
          "list_unique array_unique")
      .as({AnyList}, UBigInt)
      .unifies();
}

}  // namespace

void add_list_making(Table& table) {
  using enum TypeId;
  add_joining(table);
  add_ordering(table);
  for (const TypeList ends : {TypeList{BigInt}, {BigInt, BigInt}, {BigInt, BigInt, BigInt}}) {
    table.add<numbers<false>>("range").as(ends, AnyList).resolve(gives_list_of<BigInt>);
    table.add<numbers<true>>("generate_series").as(ends, AnyList).resolve(gives_list_of<BigInt>);
  }
  table.add<split>("string_split str_split split string_to_array")
      .as({Varchar, Varchar}, AnyList)
      .nulls(NullRule::Sees)
      .resolve(gives_list_of<Varchar>);
}

}  // namespace tenon::functions
