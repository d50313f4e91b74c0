// Aggregates that keep all of their values: quantiles, the mode, and joined text.

#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "common/counted.h"
#include "common/text/calendar.h"
#include "common/text/exact.h"
#include "functions/aggregates/states.h"
#include "functions/items.h"

namespace tenon::functions {
namespace {

/// Values side by side. One of Bytes has its size before it.
struct Collected {
  HeldBytes held;

  void add(const Call& call) {
    const Datum& value = call.arguments[0];
    if (!call.type(0).is_bytes()) {
      held.append(call.arena(),
                  {reinterpret_cast<const char*>(&value), size_of(call.type(0).storage())});
      return;
    }
    const auto size = static_cast<uint32_t>(value.bytes().size());
    held.append(call.arena(), {reinterpret_cast<const char*>(&size), sizeof size});
    held.append(call.arena(), value.bytes());
  }
};

template <typename T>
Counted<T> values_in(std::string_view bytes) {
  Counted<T> values(Account::current());
  if constexpr (std::is_same_v<T, Text>) {
    while (!bytes.empty()) {
      values.push_back(bytes.substr(sizeof(uint32_t), state_at<uint32_t>(&bytes.front())));
      bytes.remove_prefix(sizeof(uint32_t) + values.back().size());
    }
  } else {
    values.resize(bytes.size() / sizeof(T));
    std::memcpy(static_cast<void*>(values.data()), bytes.data(), bytes.size());
  }
  return values;
}

/// SQL's order.
struct Before {
  template <typename T>
  bool operator()(const T& left, const T& right) const {
    if constexpr (std::is_floating_point_v<T>) {
      return !std::isnan(left) && !(right <= left);
    } else if constexpr (std::is_same_v<T, Interval>) {
      return left.rank() < right.rank();
    } else {
      return left < right;
    }
  }
};

template <typename T>
Datum datum_of(const T& value) {
  if constexpr (std::is_same_v<T, Text>) {
    return Datum::of_bytes(value);
  } else {
    return Datum::of(value);
  }
}

/// Calls `use` with a copy of the values, in a C++ type that orders as they do. NULL for none.
template <typename Use>
Result with_values(const CallSite& site, const Collected& state, const Use& use) {
  const Type& type = site.arguments[0].type;
  const std::string_view bytes = state.held.view();
  const auto as = [&]<typename Signed, typename Unsigned = Signed>() -> Result {
    return type.is_unsigned() || type.id == TypeId::Uuid ? use(values_in<Unsigned>(bytes))
                                                         : use(values_in<Signed>(bytes));
  };
  if (bytes.empty()) {
    return std::nullopt;
  }
  switch (type.storage()) {
    case Storage::Bool:
    case Storage::Int8:
      return as.template operator()<int8_t, uint8_t>();
    case Storage::Int16:
      return as.template operator()<int16_t, uint16_t>();
    case Storage::Int32:
      return as.template operator()<int32_t, uint32_t>();
    case Storage::Int64:
      return as.template operator()<int64_t, uint64_t>();
    case Storage::Int128:
      return type.id == TypeId::Interval ? use(values_in<Interval>(bytes))
                                         : as.template operator()<Int128, UInt128>();
    case Storage::Float32:
      return use(values_in<float>(bytes));
    case Storage::Float64:
      return use(values_in<double>(bytes));
    default:
      return use(values_in<Text>(bytes));
  }
}

/// A share below zero counts from the greatest value.
double share_of(const CallSite& site) {
  return site.arguments.size() > 1 ? site.arguments[1].constant->datum().as<double>() : 0.5;
}

template <typename T>
T value_at(Counted<T>& values, size_t rank, bool descending) {
  const auto place = values.begin() + (descending ? values.size() - 1 - rank : rank);
  std::ranges::nth_element(values, place, Before());
  return *place;
}

/// The first value up to which the share is reached.
Result discrete_quantile(const CallSite& site, const Collected& state) {
  return with_values(site, state, [share = share_of(site)](auto values) {
    // A share was written in decimals, so 0.07 of 100 is 7, and not a little more.
    const double wanted = std::abs(share) * static_cast<double>(values.size()) * (1 - 0x1p-51);
    const auto rank = static_cast<size_t>(std::max(std::ceil(wanted), 1.0)) - 1;
    return datum_of(value_at(values, rank, std::signbit(share)));
  });
}

/// The two values around a quantile, and how far it lies from the first toward the second.
struct Between {
  Datum low;
  Datum high;
  double part = 0;
};

template <typename T>
Between around(Counted<T>& values, double share) {
  const double place = std::abs(share) * static_cast<double>(values.size() - 1);
  const auto rank = static_cast<size_t>(place);
  const double part = place - static_cast<double>(rank);
  const Datum low = datum_of(value_at(values, rank, std::signbit(share)));
  return {low, part == 0 ? low : datum_of(value_at(values, rank + 1, std::signbit(share))), part};
}

double mixed(double low, double high, double part) {
  return part == 0 ? low : (low * (1 - part)) + (high * part);
}

bool is_time(const Type& type) {
  return type.is_timestamp() || type.id == TypeId::TimestampNs || type.id == TypeId::Time;
}

Datum interpolated(const Type& type, const Between& values) {
  const auto& [low, high, part] = values;
  if (part == 0) {
    return low;
  }
  if (type.id == TypeId::Double) {
    return Datum::of(mixed(low.as<double>(), high.as<double>(), part));
  }
  if (type.id == TypeId::Float) {
    return Datum::of(static_cast<float>(mixed(low.as<float>(), high.as<float>(), part)));
  }
  const auto from = static_cast<double>(exact_value(type, low));
  const auto to = static_cast<double>(exact_value(type, high));
  if (is_time(type)) {
    const double time = std::round(mixed(from, to, part));
    return Datum::of(std::abs(time) < 0x1p63 ? static_cast<int64_t>(time)
                     : time < 0              ? -kInfiniteTimestamp
                                             : kInfiniteTimestamp);
  }
  Int128 distance = 0;
  if (__builtin_sub_overflow(exact_value(type, high), exact_value(type, low), &distance)) {
    fail_range("the distance between two values of a quantile");
  }
  return Datum::of(exact_value(type, low) +
                   static_cast<Int128>(static_cast<double>(distance) * part));
}

Result continuous_quantile(const CallSite& site, const Collected& state) {
  return with_values(site, state, [&](auto values) {
    return interpolated(site.result, around(values, share_of(site)));
  });
}

/// The median of the distances from the median.
Result median_deviation(const CallSite& site, const Collected& state) {
  return with_values(site, state, [&]<typename T>(Counted<T>&& values) -> Result {
    if constexpr (std::is_same_v<T, Text> || std::is_same_v<T, Interval>) {
      throw Error(ErrorKind::Internal, "mad takes only numbers");
    } else {
      const auto middle = interpolated(site.result, around(values, 0.5)).template as<T>();
      for (T& value : values) {
        if constexpr (std::is_floating_point_v<T>) {
          value = std::abs(value - middle);
        } else if (__builtin_sub_overflow(std::max(value, middle), std::min(value, middle),
                                          &value)) {
          fail_range("a distance from the median");
        }
      }
      return interpolated(site.result, around(values, 0.5));
    }
  });
}

/// Calls `visit` with the first place and the count of each distinct value.
template <typename T, typename Visit>
void count_values(const Counted<T>& values, const Visit& visit) {
  Counted<uint32_t> places(values.size(), Account::current());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, Before(), [&](uint32_t place) { return values[place]; });
  for (size_t begin = 0, end = 0; begin < places.size(); begin = end) {
    while (end < places.size() && !Before()(values[places[begin]], values[places[end]])) {
      ++end;
    }
    visit(places[begin], end - begin);
  }
}

/// Of values that are as frequent, the one that came first.
Result most_frequent(const CallSite& site, const Collected& state) {
  return with_values(site, state, [](const auto& values) {
    size_t best = 0;
    size_t most = 0;
    count_values(values, [&](size_t place, size_t count) {
      best = count > most || (count == most && place < best) ? place : best;
      most = std::max(most, count);
    });
    return datum_of(values[best]);
  });
}

Result entropy_of(const CallSite& site, const Collected& state) {
  const auto measure = [](const auto& values) {
    double bits = 0;
    count_values(
        values, [&, all = static_cast<double>(values.size())](size_t /*place*/, size_t count) {
          bits += static_cast<double>(count) / all * std::log2(all / static_cast<double>(count));
        });
    return Datum::of(bits);
  };
  return with_values(site, state, measure).value_or(Datum::of(0.0));
}

struct Joined {
  HeldBytes held;
  int64_t count;

  void add(const Call& call) {
    const std::vector<Argument>& arguments = call.site.arguments;
    if (arguments.size() > 1 && !arguments[1].constant) {
      return;
    }
    if (count++ > 0) {
      held.append(call.arena(),
                  arguments.size() > 1 ? arguments[1].constant->datum().bytes() : ",");
    }
    held.append(call.arena(), call.arguments[0].bytes());
  }
};

Result joined_text(const CallSite& /*site*/, const Joined& state) {
  return state.count > 0 ? Result(Datum::of_bytes(state.held.view())) : std::nullopt;
}

/// Each item follows a word that is as in a list's encoding, but holds its size.
struct Listed {
  static constexpr uint32_t kNull = uint32_t{1} << 31;

  HeldBytes held;
  int64_t count;

  void add(const Call& call) {
    const Type& type = call.type(0);
    const Item item = call.value(0);
    const Text bytes = !item ? Text()
                       : type.is_bytes()
                           ? item->bytes()
                           : Text(reinterpret_cast<const char*>(&*item), size_of(type.storage()));
    const uint32_t word = item ? static_cast<uint32_t>(bytes.size()) : kNull;
    held.append(call.arena(), {reinterpret_cast<const char*>(&word), sizeof word});
    held.append(call.arena(), bytes);
    ++count;
  }
};

Result listed(const CallSite& site, const Listed& state) {
  if (state.count == 0) {
    return std::nullopt;
  }
  Counted<Item> items(state.count, Account::current());
  const char* next = state.held.data;
  for (Item& item : items) {
    const auto word = state_at<uint32_t>(std::exchange(next, next + sizeof(uint32_t)));
    if (word != Listed::kNull && site.arguments[0].type.is_bytes()) {
      item = Datum::of_bytes({next, word});
    } else if (word != Listed::kNull) {
      std::memcpy(static_cast<void*>(&item.emplace()), next, word);
    }
    next += word & ~Listed::kNull;
  }
  // The values that it copies are counted, and so this is left out of the budget.
  thread_local std::string encoded;
  encoded = std::string(encoded_size(*site.result.nested, items), '\0');
  encode_nested(*site.result.nested, items, encoded.data());
  return Datum::of_bytes(encoded);
}

void take_as_text(CallSite& site) {
  site.arguments[0].type = TypeId::Varchar;
}

void check_share(CallSite& site) {
  if (site.arguments.size() > 1 && !(site.arguments[1].constant && std::abs(share_of(site)) <= 1)) {
    throw Error(ErrorKind::Binder, "a quantile takes a constant from -1 to 1");
  }
}

/// Between two integers lies a DOUBLE, and between two dates a TIMESTAMP.
void choose_continuous_type(CallSite& site) {
  check_share(site);
  Type& type = site.arguments[0].type;
  if (type.is_integer() || type.id == TypeId::Null) {
    type = TypeId::Double;
  } else if (type.id == TypeId::Date) {
    type = TypeId::Timestamp;
  }
  site.result = type;
}

Result median_of(const CallSite& site, const Collected& state) {
  const bool is_continuous = site.result.is_numeric() || is_time(site.result);
  return is_continuous ? continuous_quantile(site, state) : discrete_quantile(site, state);
}

void check_continuous(CallSite& site) {
  choose_continuous_type(site);
  if (!site.result.is_numeric() && !is_time(site.result)) {
    throw Error(ErrorKind::Binder, "quantile_cont takes numbers, dates or timestamps", {},
                "use quantile_disc");
  }
}

}  // namespace

void add_collections(Table& table) {
  using enum TypeId;
  table.add("median", native<Collected, median_of>(), {kAnyType}, kAnyType)
      .collects()
      .resolve(choose_continuous_type);
  table.add("quantile_cont", native<Collected, continuous_quantile>(), {kAnyType, Double}, kAnyType)
      .collects()
      .row_arguments(1)
      .resolve(check_continuous);
  table
      .add("quantile_disc quantile", native<Collected, discrete_quantile>(), {kAnyType, Double},
           kAnyType)
      .collects()
      .row_arguments(1)
      .resolve(check_share);
  for (const TypeId type : {Float, Double, Decimal}) {
    table.add("mad", native<Collected, median_deviation>(), {type}, type).collects();
  }
  table.add("mode", native<Collected, most_frequent>(), {kAnyType}, kAnyType)
      .collects()
      .heeds_order();
  table.add("list array_agg", native<Listed, listed>(), {kAnyType}, AnyList)
      .collects()
      .heeds_order()
      .takes_null()
      .unifies();
  table.add("entropy", native<Collected, entropy_of>(), {kAnyType}, Double).collects();
  for (const TypeList parameters : {TypeList{kAnyType}, TypeList{kAnyType, Varchar}}) {
    table.add("string_agg group_concat listagg", native<Joined, joined_text>(), parameters, Varchar)
        .collects()
        .heeds_order()
        .row_arguments(1)
        .resolve(take_as_text);
  }
}

}  // namespace tenon::functions
