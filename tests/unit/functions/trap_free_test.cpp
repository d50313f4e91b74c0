// On edge values, every native and every cast keeps what its row declares.

#include <gtest/gtest.h>

#include "common/error.h"
#include "common/text/exact.h"
#include "functions/casts.h"
#include "tests/unit/common/edge_values.h"

namespace tenon {
namespace {

/// Bit `i` of `constants` makes argument `i` known.
CallSite site_for(const std::vector<Value>& values, const Type& result, unsigned constants) {
  CallSite site{.result = result};
  for (const Value& value : values) {
    Argument& argument = site.arguments.emplace_back(value.type(), range_of(value.type()));
    if (constants % 2 == 1) {
      argument.constant = value;
      if (is_exact(value.type())) {
        const Int128 number = exact_value(value.type(), value.datum());
        argument.range = {number, number};
      }
    }
    constants /= 2;
  }
  return site;
}

void expect_as_declared(std::string_view name, Native native, const CallSite& site, NullRule nulls,
                        const std::vector<Value>& values) {
  std::vector<Datum> arguments;
  arguments.reserve(values.size());
  for (const Value& value : values) {
    arguments.push_back(value.datum());
  }
  CallContext context;
  Datum result;
  const Outcome outcome = native(&context, &site, arguments.data(), &result);
  EXPECT_TRUE(site.traps || outcome != Outcome::Trap) << name << edges::show(values);
  EXPECT_TRUE(nulls != NullRule::Strict || outcome != Outcome::Null) << name << edges::show(values);
  if (outcome == Outcome::Value && is_exact(site.result)) {
    EXPECT_TRUE(site.range.contains(exact_value(site.result, result)))
        << name << edges::show(values);
  }
}

std::vector<Value> values_for(const Function& function, TypeId parameter) {
  std::vector<Type> types{parameter == kAnyType ? TypeId::Varchar : parameter};
  if (parameter == TypeId::Decimal) {
    types = edges::decimal_types();
  }
  std::vector<Value> values;
  for (const Type& type : types) {
    for (const Value& value : edges::values_of(type)) {
      values.push_back(value);
    }
  }
  // A count near 2^31 would fill gigabytes.
  if (function.name() == "repeat" || function.name().ends_with("pad")) {
    std::erase_if(values, [](const Value& value) {
      return value.type().id == TypeId::Integer && value.datum().as<int32_t>() > 100;
    });
  }
  return values;
}

/// Whether the binder would accept the call.
bool resolves(const Function& function, CallSite& site) {
  try {
    if (function.resolve != nullptr) {
      function.resolve(site);
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST(TrapFree, NativesKeepTheirDeclarations) {
  for (const Function& function : all_functions()) {
    if (function.native == nullptr || (function.traps && function.specialise == nullptr)) {
      continue;
    }
    std::vector<std::vector<Value>> choices;
    choices.reserve(function.parameters.size());
    for (const TypeId parameter : function.parameters) {
      choices.push_back(values_for(function, parameter));
    }
    if (choices.size() > 3) {
      choices.back() = {edges::parsed(TypeId::Varchar, "i")};
    }
    size_t calls = 0;
    edges::for_each_tuple<Value>(choices, [&](const std::vector<Value>& values) {
      const bool like_first = function.result == TypeId::Decimal || function.result == kAnyType;
      for (const unsigned constants : {0U, 1U, ~1U}) {
        CallSite site =
            site_for(values, like_first ? values[0].type() : function.result, constants);
        if (resolves(function, site)) {
          specialise_call(function, site);
          expect_as_declared(function.name(), function.native, site, function.nulls, values);
          ++calls;
        }
      }
    });
    EXPECT_GT(calls, 0U) << function.name();
  }
}

TEST(TrapFree, CastsKeepTheirDeclarations) {
  for (const Type& from : edges::all_types()) {
    for (const Type& to : edges::all_types()) {
      const Native native = find_cast(from, to);
      for (const Value& value : native != nullptr ? edges::values_of(from) : std::vector<Value>()) {
        for (const unsigned constants : {0U, 1U}) {
          CallSite site = site_for({value}, to, constants);
          specialise_cast(site);
          expect_as_declared(to.name(), native, site, NullRule::Strict, {value});
        }
      }
    }
  }
}

TEST(FunctionTable, EveryRowHasAnImplementationAndItsOwnSignature) {
  for (const Function& function : all_functions()) {
    EXPECT_TRUE(function.native != nullptr || function.operation != Inline::None ||
                function.aggregate)
        << function.name();
    for (const Function* other : overloads_of(function.name())) {
      EXPECT_TRUE(other == &function || other->parameters != function.parameters)
          << function.name();
    }
  }
}

}  // namespace
}  // namespace tenon
