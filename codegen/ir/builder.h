#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/value.h"

namespace llvm {
class BasicBlock;
class Value;
}  // namespace llvm

/// A small typed language over LLVM's IRBuilder, so that no operator needs LLVM's headers.
namespace tenon::codegen {

class Builder;
class Module;

/// Bool is one bit in a register and one byte in memory.
enum class Kind : uint8_t { Bool, I8, I16, I32, I64, I128, F32, F64, Ptr, Void };

/// Bytes gives Ptr.
Kind kind_of(Storage storage);

template <typename T>
constexpr Kind kind_of() {
  if constexpr (std::is_void_v<T>) {
    return Kind::Void;
  } else if constexpr (std::is_pointer_v<T>) {
    return Kind::Ptr;
  } else if constexpr (std::is_same_v<T, bool>) {
    return Kind::Bool;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Kind::F32 : Kind::F64;
  } else {
    static_assert(std::is_integral_v<T> || std::is_enum_v<T>);
    return sizeof(T) == 1   ? Kind::I8
           : sizeof(T) == 2 ? Kind::I16
           : sizeof(T) == 4 ? Kind::I32
                            : Kind::I64;
  }
}

/// A value in a register, or a vector of them. Operators wrap, and `>>`, `<` and the like are
/// unsigned. A pointer plus an unsigned integer moves by bytes. Floats follow IEEE, not SQL.
/// `&`, `|` and `!` fold constant Bools, so validity that is known costs nothing.
struct Val {
  Builder* builder = nullptr;
  llvm::Value* raw = nullptr;

  explicit operator bool() const { return raw != nullptr; }
  Kind kind() const;
  /// The value of a constant integer or Bool.
  std::optional<int64_t> known() const;
  /// An integer constant of the same type.
  Val like(int64_t value) const;

  /// To another integer kind, by dropping bits or adding zeros.
  Val resize(Kind kind) const;
  /// To another integer kind, by dropping bits or repeating the sign.
  Val resize_signed(Kind kind) const;
  /// The same bits as another kind.
  Val reinterpret(Kind kind) const;
};

/// A Val, or an integer that takes the type of the other operand.
struct Operand {
  Operand(Val value) : value(value) {}
  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  Operand(T number) : number(static_cast<int64_t>(number)) {}

  Val beside(Val other) const { return value ? value : other.like(number); }

  Val value;
  int64_t number = 0;
};

Val operator+(Val left, Operand right);
Val operator-(Val left, Operand right);
Val operator*(Val left, Operand right);
Val operator&(Val left, Operand right);
Val operator|(Val left, Operand right);
Val operator^(Val left, Operand right);
Val operator<<(Val left, Operand right);
Val operator>>(Val left, Operand right);
Val operator!(Val operand);
Val operator==(Val left, Operand right);
Val operator!=(Val left, Operand right);
Val operator<(Val left, Operand right);
Val operator<=(Val left, Operand right);
Val signed_less(Val left, Operand right);

/// A local variable.
struct Var {
  Val address;
  Kind kind = Kind::Void;

  Val get() const;
  void set(Operand value) const;
};

using Label = llvm::BasicBlock*;
using Body = std::function<void()>;

enum class Odds : uint8_t { Even, Likely, Unlikely };

/// Writes one function. Code after a `jump` or a `ret` is unreachable, and dropped.
class Builder {
 public:
  Builder(Module& module, std::string_view name, Kind result, const std::vector<Kind>& parameters);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  Module& module() const;
  Val parameter(size_t index);
  /// Says where, from its first parameter on, an I32 tells how many rows a call works on.
  void counts_rows_at(size_t offset);

  /// The only constant Ptr is null.
  Val constant(Kind kind, Int128 value);
  Val floating(Kind kind, double value);
  Val boolean(bool value) { return constant(Kind::Bool, value ? 1 : 0); }
  Val i32(uint32_t value) { return constant(Kind::I32, value); }
  Val i64(uint64_t value) { return constant(Kind::I64, value); }
  /// An address in this process, which the code reads from its table of constants. See
  /// Module::keep.
  Val pointer(const void* address);

  /// Memory need not be aligned.
  Val load(Kind kind, Val address);
  void store(Val address, Val value);
  /// Element `index` (unsigned) of an array.
  Val load_at(Kind kind, Val array, Val index);
  /// Of an array that nothing writes while the function runs, so that a second load is free.
  Val load_input_at(Kind kind, Val array, Val index);
  void store_at(Val array, Val index, Val value);
  /// As tenon::prefetch.
  void prefetch(Val address);

  Val load_vector(Kind kind, unsigned lanes, Val address);
  Val splat(Val value, unsigned lanes);

  Val select(Val condition, Val then, Operand otherwise);

  Var variable(Val initial);
  /// Stack memory, aligned to 16 bytes.
  Val scratch(size_t bytes);
  /// Emits straight-line code once, at the function's start: loads of what no loop changes.
  Val at_entry(const std::function<Val()>& compute);

  Label label(std::string_view name);
  /// Goes on at `label`, into which the code so far falls.
  void place(Label label);
  void jump(Label label);
  void jump_if(Val condition, Label label, Odds odds = Odds::Even);
  void ret(Val result = {});

  void when(Val condition, const Body& then, Odds odds = Odds::Even);
  void when_else(Val condition, const Body& then, const Body& otherwise, Odds odds = Odds::Even);
  void loop_while(const std::function<Val()>& condition, const Body& body);
  /// Runs `body` for each index from `begin` to below `end`.
  void for_each(Val begin, Val end, const std::function<void(Val)>& body);

  /// Calls a C++ function, whose type gives the signature. It must not throw.
  template <typename Result, typename... Parameters, typename... Arguments>
  Val call(std::string_view name, Result (*function)(Parameters...), Arguments... arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments));
    return call_address(name, reinterpret_cast<void*>(function), kind_of<Result>(),
                        {kind_of<Parameters>()...}, {arguments...});
  }

  /// LLVM's objects, for files that include codegen/ir/internals.h.
  struct Internals;
  Internals& internals() const { return *internals_; }
  /// Every value passes here, and takes of the module's memory.
  Val wrap(llvm::Value* value);

 private:
  Val call_address(std::string_view name, void* address, Kind result,
                   const std::vector<Kind>& parameters, const std::vector<Val>& arguments);

  std::unique_ptr<Internals> internals_;
};

}  // namespace tenon::codegen
