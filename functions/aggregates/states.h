#pragma once

#include <fmt/format.h>

#include "common/error.h"
#include "common/held_bytes.h"
#include "functions/table.h"

/// Turns a plain struct and a function of it into an Aggregate.
namespace tenon::functions {

using Result = std::optional<Datum>;

template <typename State>
State state_at(const char* address) {
  State state;
  std::memcpy(static_cast<void*>(&state), address, sizeof state);
  return state;
}

[[noreturn]] inline void fail_range(std::string_view what) {
  throw Error(ErrorKind::Trap, fmt::format("overflow: {} is out of range", what));
}

template <typename State>
bool add_to(CallContext* context, const CallSite* site, char* address,
            const Datum* arguments) noexcept {
  try {
    reinterpret_cast<State*>(address)->add(
        Call{*context, *site, {arguments, site->arguments.size()}});
    return true;
  } catch (...) {
    run_out_of_memory(*context);
    return false;
  }
}

template <typename State, auto Finish>
Result finish_from(const CallSite& site, const char* address) {
  const auto state = state_at<State>(address);
  if constexpr (std::is_invocable_v<decltype(Finish), const State&>) {
    return std::optional(Finish(state)).transform([](auto value) { return Datum::of(value); });
  } else {
    return Finish(site, state);
  }
}

/// `State` has `void add(const Call&)`, and its HeldBytes, if any, first, as `held`. `Finish` takes
/// the state and gives a number, or takes the site and the state and gives a Result.
template <typename State, auto Finish>
Aggregate native() {
  static_assert(sizeof(State) % 8 == 0 && alignof(State) <= 8);
  return {.native_bytes = sizeof(State), .begins_with_held_bytes = requires(State state){state.held;
}
, .add = add_to<State>, .finish = finish_from<State, Finish>
};  // namespace tenon::functions
}

}  // namespace tenon::functions
