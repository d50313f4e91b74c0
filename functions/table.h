#pragma once

#include <array>
#include <initializer_list>

#include "functions/native.h"

/// How a family of functions fills the table.
namespace tenon::functions {

using TypeList = std::initializer_list<TypeId>;

inline constexpr std::array kSignedTypes = {TypeId::TinyInt, TypeId::SmallInt, TypeId::Integer,
                                            TypeId::BigInt, TypeId::HugeInt};
inline constexpr std::array kIntegerTypes = {TypeId::TinyInt,   TypeId::SmallInt, TypeId::Integer,
                                             TypeId::BigInt,    TypeId::HugeInt,  TypeId::UTinyInt,
                                             TypeId::USmallInt, TypeId::UInteger, TypeId::UBigInt};

/// Bounds a count of bytes or characters.
inline constexpr Range kLengths = {0, Int128{1} << 48};

/// Amends the row that was just added. See Function for the meaning of each field.
class Row {
 public:
  explicit Row(Function& function) : function_(function) {}

  /// The signature, where the C++ types do not say it.
  Row as(TypeList parameters, TypeId result);
  Row variadic() { return set(&Function::variadic, true); }
  Row nulls(NullRule rule) { return set(&Function::nulls, rule); }
  Row traps(bool traps) { return set(&Function::traps, traps); }
  Row calls(Native native) { return set(&Function::native, native); }
  Row emits(Inline operation) { return set(&Function::operation, operation); }
  Row takes_whole() { return set(&Function::takes_whole, true); }
  Row unifies() { return takes_whole().set(&Function::unifies, true); }
  Row reads_clock() { return set(&Function::reads_clock, true); }
  Row within(Range bounds) { return set(&Function::bounds, bounds); }
  Row resolve(void (*hook)(CallSite&)) { return set(&Function::resolve, hook); }
  Row specialise(void (*hook)(CallSite&)) { return set(&Function::specialise, hook); }

  /// These are for aggregates.
  Row takes_null() { return set_of_aggregate(&Aggregate::takes_null, true); }
  Row heeds_order() { return set_of_aggregate(&Aggregate::heeds_order, true); }
  Row collects() { return set_of_aggregate(&Aggregate::collects, true); }
  Row row_arguments(size_t count) { return set_of_aggregate(&Aggregate::row_arguments, count); }

 private:
  template <typename Field, typename T>
  Row set_of_aggregate(Field field, T value) {
    *function_.aggregate.*field = value;
    return *this;
  }

  template <typename Field, typename T>
  Row set(Field field, T value) {
    function_.*field = value;
    return *this;
  }

  Function& function_;
};

class Table {
 public:
  explicit Table(std::vector<Function>& rows) : rows_(rows) {}

  /// A row whose signature, NULL rule and trap flag follow from the types of its native.
  template <auto Implementation>
  Row add(std::string_view names) {
    using Deduced = ThunkOf<Implementation>;
    return add(names, Deduced::kParameters, Deduced::kType)
        .nulls(Deduced::kMayBeNull ? NullRule::MayBeNull : NullRule::Strict)
        .traps(Deduced::kTraps)
        .calls(&Deduced::run);
  }

  /// A row that exists only as IR. It traps unless it says otherwise.
  Row add(std::string_view names, Inline operation, TypeList parameters, TypeId result);

  Row add(std::string_view names, Aggregate aggregate, TypeList parameters, TypeId result);

  /// See Function::missing.
  void lacks(std::string_view names, TypeList parameters, std::string_view how);

 private:
  Row add(std::string_view names, std::span<const TypeId> parameters, TypeId result);

  std::vector<Function>& rows_;
};

void add_arithmetic(Table& table);
void add_rounding(Table& table);
void add_math(Table& table);
void add_strings(Table& table);
void add_like(Table& table);
void add_regex(Table& table);
void add_encodings(Table& table);
void add_date_parts(Table& table);
void add_date_units(Table& table);
void add_date_arithmetic(Table& table);
void add_date_formats(Table& table);
void add_intervals(Table& table);
void add_times(Table& table);
void add_zones(Table& table);
void add_addresses(Table& table);
void add_formatting(Table& table);
void add_list_access(Table& table);
void add_list_making(Table& table);
void add_list_summaries(Table& table);
void add_structs(Table& table);
void add_json_reading(Table& table);
void add_json_making(Table& table);
void add_folds(Table& table);
void add_statistics(Table& table);
void add_collections(Table& table);
void add_missing(Table& table);

}  // namespace tenon::functions
