#pragma once

#include <array>
#include <expected>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "common/text/exact.h"
#include "functions/function.h"

/// Turns a plain C++ function into a Native, and reads its declaration off its types.
///
/// It takes one parameter for each argument, perhaps after a `const Call&`. An Int128 stands for
/// any integer or DECIMAL. It returns `T`, `std::optional<T>` if it can give NULL, or `Checked`
/// of either if it can trap.
namespace tenon::functions {

using Text = std::string_view;

template <typename T>
using Checked = std::expected<T, const char*>;

inline std::unexpected<const char*> trap(const char* reason) {
  return std::unexpected(reason);
}

inline constexpr const char* kOverflow = "overflow";
inline constexpr const char* kOutOfRange = "overflow of the target type";

struct Call {
  CallContext& context;
  const CallSite& site;
  std::span<const Datum> arguments;

  Arena& arena() const { return context.arena; }
  const Type& type(size_t argument) const { return site.arguments[argument].type; }
  /// Under NullRule::Sees. Nothing stands for NULL.
  std::optional<Datum> value(size_t argument) const {
    const bool is_null = (arguments.data() + arguments.size() + argument)->low == 0;
    return is_null ? std::nullopt : std::optional(arguments[argument]);
  }

  /// Null if `specialise` prepared nothing.
  template <typename T>
  const T* prepared() const {
    return static_cast<const T*>(site.prepared.get());
  }
};

template <typename T>
inline constexpr TypeId kSqlType = kAnyType;
template <>
inline constexpr TypeId kSqlType<bool> = TypeId::Boolean;
template <>
inline constexpr TypeId kSqlType<int8_t> = TypeId::TinyInt;
template <>
inline constexpr TypeId kSqlType<int32_t> = TypeId::Integer;
template <>
inline constexpr TypeId kSqlType<int64_t> = TypeId::BigInt;
template <>
inline constexpr TypeId kSqlType<float> = TypeId::Float;
template <>
inline constexpr TypeId kSqlType<double> = TypeId::Double;
template <>
inline constexpr TypeId kSqlType<Text> = TypeId::Varchar;
template <>
inline constexpr TypeId kSqlType<Interval> = TypeId::Interval;

template <typename T>
T unpack(const Type& type, Datum datum) {
  if constexpr (std::is_same_v<T, Text>) {
    return datum.bytes();
  } else if constexpr (std::is_same_v<T, Int128>) {
    return exact_value(type, datum);
  } else if constexpr (std::is_constructible_v<T, const Type&, Datum>) {
    return T(type, datum);
  } else {
    return datum.as<T>();
  }
}

Outcome record_trap(CallContext& context, const char* reason);
Outcome run_out_of_memory(CallContext& context) noexcept;

template <typename T>
struct Returns {
  static constexpr TypeId kType = kSqlType<T>;
  static constexpr bool kMayBeNull = false;
  static constexpr bool kTraps = false;

  static Outcome deliver(CallContext& /*context*/, T value, Datum& result) {
    if constexpr (std::is_same_v<T, Text>) {
      result = Datum::of_bytes(value);
    } else {
      result = Datum::of(value);
    }
    return Outcome::Value;
  }
};

template <typename T>
struct Returns<std::optional<T>> : Returns<T> {
  static constexpr bool kMayBeNull = true;

  static Outcome deliver(CallContext& context, const std::optional<T>& value, Datum& result) {
    return value ? Returns<T>::deliver(context, *value, result) : Outcome::Null;
  }
};

template <typename T>
struct Returns<Checked<T>> : Returns<T> {
  static constexpr bool kTraps = true;

  static Outcome deliver(CallContext& context, const Checked<T>& value, Datum& result) {
    return value ? Returns<T>::deliver(context, *value, result)
                 : record_trap(context, value.error());
  }
};

template <auto Implementation, bool TakesCall, typename Result, typename... Parameters>
struct Thunk : Returns<Result> {
  static constexpr std::array<TypeId, sizeof...(Parameters)> kParameters{kSqlType<Parameters>...};

  static Outcome run(CallContext* context, const CallSite* site, const Datum* arguments,
                     Datum* result) noexcept {
    try {
      const Call call{*context, *site, {arguments, site->arguments.size()}};
      return Returns<Result>::deliver(
          *context, invoke(call, std::index_sequence_for<Parameters...>()), *result);
    } catch (...) {
      return run_out_of_memory(*context);
    }
  }

 private:
  template <size_t... Index>
  static Result invoke([[maybe_unused]] const Call& call, std::index_sequence<Index...> /*all*/) {
    if constexpr (TakesCall) {
      return Implementation(call, unpack<Parameters>(call.type(Index), call.arguments[Index])...);
    } else {
      return Implementation(unpack<Parameters>(call.type(Index), call.arguments[Index])...);
    }
  }
};

template <auto Implementation, typename Result, typename... Parameters>
Thunk<Implementation, false, Result, Parameters...> thunk_for(Result (*)(Parameters...));
template <auto Implementation, typename Result, typename... Parameters>
Thunk<Implementation, true, Result, Parameters...> thunk_for(Result (*)(const Call&,
                                                                        Parameters...));

/// `Implementation` is a function, or a lambda that captures nothing.
template <auto Implementation>
using ThunkOf = decltype(thunk_for<Implementation>(+Implementation));

}  // namespace tenon::functions
