#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/call_context.h"
#include "common/value.h"
#include "functions/aggregate.h"
#include "functions/range.h"

/// The function table. The binder, the planner, the code generator and docs/sql.md all read it.
namespace tenon {

/// What is known of an argument before any row is.
struct Argument {
  Type type;
  Range range;
  /// Set for a constant that is not NULL.
  std::optional<Value> constant;
};

/// One use of a function or a cast.
struct CallSite {
  std::vector<Argument> arguments;
  Type result;
  /// Bounds the result.
  Range range;
  bool traps = true;
  /// Of TRY_CAST, which gives NULL for just the part of a nested value that fails.
  bool tries = false;
  /// Made once from the constant arguments: a compiled pattern, say.
  std::shared_ptr<const void> prepared;
};

enum class Outcome : uint8_t { Null, Value, Trap };

/// Writes `result` only for Outcome::Value, and CallContext::trap_reason for Outcome::Trap.
using Native = Outcome (*)(CallContext* context, const CallSite* site, const Datum* arguments,
                           Datum* result);

/// The size of a NULL string, for a native whose rule is NullRule::Skips.
inline constexpr uint64_t kNullSize = ~uint64_t{0};

enum class NullRule : uint8_t {
  Strict,     ///< NULL exactly if an argument is.
  MayBeNull,  ///< NULL if an argument is, and for some values too.
  Skips,      ///< Passes over NULL arguments.
  Sees,       ///< Its `n` arguments are followed by `n` Datums, of which those for NULLs are 0.
};

/// The operations that codegen/expr/ writes as IR. Where the row has a native too, that folds
/// constants and takes the cases that the IR leaves.
enum class Inline : uint8_t {
  None,
  Identity,
  Add,
  Subtract,
  Multiply,
  Divide,
  Quotient,
  Remainder,
  Negate,
  Abs,
  BitAnd,
  BitOr,
  BitXor,
  BitNot,
  Floor,
  Ceil,
  Trunc,
  Greatest,
  Least,
  ByteLength,
  AddDays,
  SubtractDays,
  DaysBetween,
  AddInterval,
  SubtractInterval,
};

/// As a parameter, takes any type.
inline constexpr TypeId kAnyType = TypeId::Null;

/// One overload.
struct Function {
  /// Its name, then its aliases, with spaces between.
  std::string_view names;
  std::vector<TypeId> parameters;
  /// kAnyType or DECIMAL is completed by `resolve`, or else is the first argument's type.
  TypeId result = kAnyType;
  /// The last parameter may repeat.
  bool variadic = false;
  NullRule nulls = NullRule::Strict;
  /// Whether some call can trap. `specialise` may acquit a site.
  bool traps = true;
  Native native = nullptr;
  Inline operation = Inline::None;
  /// A kAnyType parameter takes a nested value or a LOOSE_JSON as it is.
  bool takes_whole = false;
  /// Its kAnyType arguments and the elements of its lists are cast to one type, which a result of
  /// kAnyType has, and a result of AnyList holds.
  bool unifies = false;
  /// It reads CallContext::now, and so is no constant.
  bool reads_clock = false;
  /// If set, only DuckDB has this overload. A call that chooses it is refused with these words.
  std::string_view missing;
  /// Bounds the result more tightly than its type does.
  std::optional<Range> bounds;

  /// Runs once, in the binder. It may set the result's type and the types that the arguments are
  /// cast to, or throw an Error.
  void (*resolve)(CallSite& site) = nullptr;
  /// Given the final types, may clear `traps`, narrow `range` and set `prepared`.
  void (*specialise)(CallSite& site) = nullptr;

  /// Set for an aggregate, which has no native.
  std::optional<Aggregate> aggregate;

  bool is_null_for_null() const { return nulls < NullRule::Skips; }

  std::string_view name() const { return names.substr(0, names.find(' ')); }
  /// `VARCHAR, BIGINT`
  std::string describe_parameters() const;
  TypeId parameter(size_t index) const {
    return index < parameters.size() ? parameters[index] : parameters.back();
  }
};

/// The name of a parameter's or a result's type: `ANY`, `DECIMAL`, `TIMESTAMPTZ`.
std::string describe_type(TypeId type);

/// Without those that are missing.
std::span<const Function> all_functions();

/// `name` is in lower case. Empty if there is no such function.
std::span<const Function* const> overloads_of(std::string_view name);

/// Fills in the rest of a site that has its arguments and its result's type.
void specialise_call(const Function& function, CallSite& site);

}  // namespace tenon
