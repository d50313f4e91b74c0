#include "functions/function.h"

#include <ranges>
#include <unordered_map>

#include "functions/table.h"

namespace tenon {
namespace {

struct Catalog {
  std::vector<Function> rows;
  /// How many of them are not missing.
  size_t present = 0;
  std::unordered_map<std::string_view, std::vector<const Function*>> by_name;

  Catalog() {
    functions::Table table(rows);
    functions::add_arithmetic(table);
    functions::add_rounding(table);
    functions::add_math(table);
    functions::add_strings(table);
    functions::add_like(table);
    functions::add_regex(table);
    functions::add_encodings(table);
    functions::add_date_parts(table);
    functions::add_date_units(table);
    functions::add_date_arithmetic(table);
    functions::add_date_formats(table);
    functions::add_intervals(table);
    functions::add_times(table);
    functions::add_zones(table);
    functions::add_addresses(table);
    functions::add_formatting(table);
    functions::add_list_access(table);
    functions::add_list_making(table);
    functions::add_list_summaries(table);
    functions::add_structs(table);
    functions::add_json_reading(table);
    functions::add_json_making(table);
    functions::add_folds(table);
    functions::add_statistics(table);
    functions::add_collections(table);
    present = rows.size();
    functions::add_missing(table);
    for (const Function& row : rows) {
      for (const auto name : std::views::split(row.names, ' ')) {
        by_name[std::string_view(name)].push_back(&row);
      }
    }
  }
};

const Catalog& catalog() {
  static const Catalog instance;
  return instance;
}

}  // namespace

std::string describe_type(TypeId type) {
  switch (type) {
    case kAnyType:
      return "ANY";
    case TypeId::Decimal:
      return "DECIMAL";
    case TypeId::TimestampTz:
      return "TIMESTAMPTZ";
    default:
      return Type(type).name();
  }
}

std::string Function::describe_parameters() const {
  std::string text;
  for (const TypeId type : parameters) {
    text += (text.empty() ? "" : ", ") + describe_type(type);
  }
  return variadic ? text + "..." : text;
}

std::span<const Function> all_functions() {
  return std::span(catalog().rows).first(catalog().present);
}

std::span<const Function* const> overloads_of(std::string_view name) {
  const auto found = catalog().by_name.find(name);
  if (found == catalog().by_name.end()) {
    return {};
  }
  return found->second;
}

void specialise_call(const Function& function, CallSite& site) {
  site.traps = function.traps;
  site.range = function.bounds.value_or(range_of(site.result));
  if (function.specialise != nullptr) {
    function.specialise(site);
  }
}

namespace functions {

Row Table::add(std::string_view names, std::span<const TypeId> parameters, TypeId result) {
  return Row(rows_.emplace_back(Function{
      .names = names, .parameters{parameters.begin(), parameters.end()}, .result = result}));
}

Row Table::add(std::string_view names, Inline operation, TypeList parameters, TypeId result) {
  return add(names, parameters, result).emits(operation);
}

Row Table::add(std::string_view names, Aggregate aggregate, TypeList parameters, TypeId result) {
  const Row row = add(names, parameters, result).traps(false);
  aggregate.row_arguments = parameters.size();
  rows_.back().aggregate = aggregate;
  return row;
}

void Table::lacks(std::string_view names, TypeList parameters, std::string_view how) {
  add(names, parameters, kAnyType);
  rows_.back().missing = how;
}

Row Row::as(TypeList parameters, TypeId result) {
  function_.parameters = parameters;
  function_.result = result;
  return *this;
}

Outcome run_out_of_memory(CallContext& context) noexcept {
  context.has_failed = true;
  context.failure = std::current_exception();
  // Short enough to need no memory itself.
  context.trap_reason = "out of memory";
  return Outcome::Trap;
}

Outcome record_trap(CallContext& context, const char* reason) {
  context.trap_reason = reason;
  return Outcome::Trap;
}

}  // namespace functions
}  // namespace tenon
