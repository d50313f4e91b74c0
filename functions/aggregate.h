#pragma once

#include <optional>
#include <vector>

#include "common/call_context.h"
#include "common/value.h"

/// What a row of the function table says of an aggregate. A state begins as zeros. Checkpoints
/// hold states: a change of one's layout is a change of their format.
namespace tenon {

struct CallSite;

/// How a row changes a state. codegen/summary/ writes all but Native as IR.
enum class Fold : uint8_t {
  Count,
  Sum,
  Least,
  Greatest,
  BitAnd,
  BitOr,
  BitXor,
  First,
  Last,
  /// The first argument of the row whose second is the least, or the greatest.
  OfLeast,
  OfGreatest,
  Native,
};

/// The state of a fold. Count has only `count`; OfLeast and OfGreatest have one for each argument.
struct Folded {
  /// How many values it has seen, or for a fold that keeps one of them, 1, or kKeptNull.
  int64_t count = 0;
  /// HeldBytes for a type of Bytes. A sum is an Int128 or a double.
  Datum value;

  static constexpr int64_t kKeptNull = -1;
};

struct Aggregate {
  Fold fold = Fold::Native;
  /// How many arguments come from the rows. The others are constants.
  size_t row_arguments = 0;
  /// A row whose first argument is NULL counts too. `add` hears of it as under NullRule::Sees.
  bool takes_null = false;
  /// Its result, rounding aside, depends on the order of the rows.
  bool heeds_order = false;
  /// Its state keeps every value.
  bool collects = false;

  /// Of a Native fold. `add` keeps bytes in the context's arena, and fails only for memory.
  size_t native_bytes = 0;
  bool begins_with_held_bytes = false;
  bool (*add)(CallContext* context, const CallSite* site, char* state,
              const Datum* arguments) = nullptr;

  /// Nothing stands for NULL. It leaves the state as it is, and may throw error[trap]. Bytes last
  /// until the thread's next call.
  std::optional<Datum> (*finish)(const CallSite& site, const char* state) = nullptr;

  /// A multiple of 8.
  size_t state_bytes() const;
  /// Where the HeldBytes of a state are.
  std::vector<size_t> held_offsets(const CallSite& site) const;
  /// Whether two states can be made one.
  bool can_merge() const { return fold <= Fold::BitXor; }
};

}  // namespace tenon
