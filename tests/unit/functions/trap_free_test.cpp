// On edge values, every native and every cast keeps what its row declares.

#include <gtest/gtest.h>

#include "common/error.h"
#include "common/nested_type.h"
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
  if (nulls == NullRule::Sees) {
    arguments.resize(2 * values.size(), Datum::of(true));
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

Value nested(const Type& type, std::string_view text) {
  const Caster cast(TypeId::Varchar, type);
  CallContext context;
  return {type, cast.apply(context, Datum::of_bytes(text)).value().value()};
}

std::vector<Value> nested_values(TypeId parameter) {
  if (parameter == TypeId::AnyMap) {
    const Type type = map_type(TypeId::Varchar, TypeId::BigInt);
    return {nested(type, "{}"), nested(type, "{i=1, day=NULL}")};
  }
  std::vector<Value> values;
  for (const char* text : {"[]", "[NULL]", "[i, NULL, '', i]", "['$.i']"}) {
    values.push_back(nested(list_type(TypeId::Varchar), text));
  }
  return values;
}

std::vector<Value> values_for(const Function& function, TypeId parameter) {
  if (parameter >= TypeId::AnyList) {
    return nested_values(parameter);
  }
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
  if (function.name() == "range" || function.name() == "generate_series") {
    std::erase_if(values,
                  [](const Value& value) { return value.datum().as<uint64_t>() + 100 > 200; });
  }
  return values;
}

Type result_for(const Function& function, const std::vector<Value>& values) {
  if (function.unifies && (function.result == kAnyType || function.result == TypeId::AnyList)) {
    return function.result == kAnyType ? TypeId::Varchar : list_type(TypeId::Varchar);
  }
  if (function.result == TypeId::AnyStruct) {
    return struct_type({{"a", values[0].type()}});
  }
  const bool like_first = function.result == TypeId::Decimal || function.result == kAnyType;
  return like_first ? values[0].type() : function.result;
}

/// Whether the binder would accept the call.
bool resolves(const Function& function, CallSite& site) {
  try {
    const std::vector<Argument> given = site.arguments;
    if (function.resolve != nullptr) {
      function.resolve(site);
    }
    return std::ranges::equal(given, site.arguments,
                              [](const Argument& one, const Argument& other) {
                                return !one.type.nested || one.type == other.type;
                              });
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
      for (const unsigned constants : {0U, 1U, ~1U}) {
        CallSite site = site_for(values, result_for(function, values), constants);
        if (resolves(function, site)) {
          specialise_call(function, site);
          expect_as_declared(function.name(), function.native, site, function.nulls, values);
          ++calls;
        }
      }
    });
    // Those of lists of numbers, of truths and of lists take no list of texts.
    EXPECT_TRUE(calls > 0 || function.parameters == std::vector{TypeId::AnyList} ||
                function.name() == "json_object")
        << function.name();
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
          // JSON has a null of its own.
          const NullRule nulls = from.is_json() ? NullRule::MayBeNull : NullRule::Strict;
          expect_as_declared(to.name(), native, site, nulls, {value});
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
