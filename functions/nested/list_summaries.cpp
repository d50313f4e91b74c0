// One value from the elements of a list. Like aggregates, they pass over NULLs.

#include <algorithm>

#include "common/error.h"
#include "common/text/numbers.h"
#include "functions/casts.h"
#include "functions/items.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

/// Gives how many there were.
template <typename Visit>
int64_t for_each_value(const Items& list, const Visit& visit) {
  int64_t count = 0;
  for (size_t index = 0; index < list.size(); ++index) {
    if (const Item item = list[index]) {
      visit(*item);
      ++count;
    }
  }
  return count;
}

int64_t count_values(Items list) {
  return for_each_value(list, [](Datum /*value*/) {});
}

Checked<Item> sum_as(const Type& element, const Type& total, const Items& list) {
  Int128 exact = 0;
  double rounded = 0;
  bool overflows = false;
  const int64_t count = for_each_value(list, [&](Datum value) {
    if (element.id == TypeId::Double) {
      rounded += value.as<double>();
    } else {
      overflows |= __builtin_add_overflow(exact, exact_value(element, value), &exact);
    }
  });
  if (overflows || !range_of(total).contains(exact)) {
    return trap(kOverflow);
  }
  return count == 0 ? Item() : element.id == TypeId::Double ? Datum::of(rounded) : Datum::of(exact);
}

Checked<Item> sum_of(const Call& call, Items list) {
  return sum_as(element_of(call.type(0)), call.site.result, list);
}

Checked<Item> average_of(const Call& call, Items list) {
  const Type& element = element_of(call.type(0));
  const Checked<Item> sum = sum_as(element, TypeId::HugeInt, list);
  if (!sum || !*sum) {
    return sum;
  }
  if (element.id == TypeId::Double) {
    return Datum::of((*sum)->as<double>() / static_cast<double>(count_values(list)));
  }
  const long double divisor =
      static_cast<long double>(count_values(list)) * double_power_of_ten(element.scale);
  return Datum::of(static_cast<double>(static_cast<long double>((*sum)->as<Int128>()) / divisor));
}

void resolve_sum(CallSite& site) {
  Type element = element_of(site.arguments[0].type);
  if (element.is_moment() || element.id == TypeId::Time || element.id == TypeId::Interval) {
    throw Error(ErrorKind::Unsupported, "a sum or an average of a list of times is not supported");
  }
  if (!element.is_numeric() && element.id != TypeId::Null && element.id != TypeId::Boolean) {
    throw Error(ErrorKind::Binder, "there is no sum or average of a list of " + element.name());
  }
  element = element.is_floating()        ? TypeId::Double
            : element.id == TypeId::Null ? TypeId::Integer
                                         : element;
  site.arguments[0].type = list_type(element);
  site.result = element.id == TypeId::Decimal ? Type::decimal(kWidestDecimal, element.scale)
                : element.is_floating()       ? element
                                              : TypeId::HugeInt;
}

void resolve_average(CallSite& site) {
  resolve_sum(site);
  site.result = TypeId::Double;
}

void acquit_narrow_elements(CallSite& site) {
  site.traps = element_of(site.arguments[0].type).storage() == Storage::Int128;
}

template <bool IsGreatest>
Item extreme_of(const Call& call, Items list) {
  const ItemOrder before(element_of(call.type(0)));
  Item best;
  for_each_value(list, [&](Datum value) {
    best = !best || (IsGreatest ? before(best, value) : before(value, best)) ? value : best;
  });
  return best;
}

Item any_value_of(Items list) {
  Item first;
  for_each_value(list, [&](Datum value) { first = first.value_or(value); });
  return first;
}

template <TypeId Element>
void takes_list_of(CallSite& site) {
  site.arguments[0].type = list_type(Element);
}

/// An empty list gives empty text only to array_to_string.
template <bool HasEmptyText>
std::optional<Text> joined(const Call& call, Items list) {
  const Text separator = call.arguments.size() > 1 ? call.arguments[1].bytes() : ",";
  size_t size = 0;
  const int64_t count =
      for_each_value(list, [&](Datum value) { size += value.bytes().size() + separator.size(); });
  if (count == 0) {
    return HasEmptyText && list.size() == 0 ? std::optional<Text>("") : std::nullopt;
  }
  char* const begin = call.arena().allocate(size);
  char* end = begin;
  for_each_value(list, [&](Datum value) {
    end = std::ranges::copy(separator, std::ranges::copy(value.bytes(), end).out).out;
  });
  return Text(begin, size - separator.size());
}

}  // namespace

void add_list_summaries(Table& table) {
  using enum TypeId;
  table.add<count_values>("list_count").as({AnyList}, BigInt).within(kLengths);
  table.add<sum_of>("list_sum")
      .as({AnyList}, kAnyType)
      .resolve(resolve_sum)
      .specialise(acquit_narrow_elements);
  table.add<average_of>("list_avg")
      .as({AnyList}, Double)
      .resolve(resolve_average)
      .specialise(acquit_narrow_elements);
  table.add<extreme_of<false>>("list_min").as({AnyList}, kAnyType).unifies();
  table.add<extreme_of<true>>("list_max").as({AnyList}, kAnyType).unifies();
  table.add<extreme_of<false>>("list_bool_and")
      .as({AnyList}, Boolean)
      .resolve(takes_list_of<Boolean>);
  table.add<extreme_of<true>>("list_bool_or")
      .as({AnyList}, Boolean)
      .resolve(takes_list_of<Boolean>);
  table.add<[](Items list) { return list[0]; }>("list_first").as({AnyList}, kAnyType).unifies();
  table.add<[](Items list) { return list[list.size() - 1]; }>("list_last")
      .as({AnyList}, kAnyType)
      .unifies();
  table.add<any_value_of>("list_any_value").as({AnyList}, kAnyType).unifies();
  for (const TypeList parameters : {TypeList{AnyList}, {AnyList, Varchar}}) {
    table.add<joined<false>>("list_string_agg")
        .as(parameters, Varchar)
        .resolve(takes_list_of<Varchar>);
  }
  table.add<joined<true>>("array_to_string")
      .as({AnyList, Varchar}, Varchar)
      .resolve(takes_list_of<Varchar>);
}

}  // namespace tenon::functions
