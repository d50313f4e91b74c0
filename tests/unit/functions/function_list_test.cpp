// Keeps the list of functions in docs/sql.md equal to the function table.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "functions/function.h"

namespace tenon {
namespace {

constexpr std::string_view kMark =
    "<!-- The rest of this page is generated from the function table. -->\n";

/// The name that a type shares with its relatives.
std::string family_of(TypeId id) {
  const Type type(id);
  if (type.is_integer()) {
    return "*integer*";
  }
  if (type.is_floating()) {
    return "*float*";
  }
  return id == TypeId::Date || type.is_timestamp() ? "*moment*" : describe_type(id);
}

std::string family_signature(const Function& function) {
  std::vector<std::string> names;
  std::ranges::transform(function.parameters, std::back_inserter(names), family_of);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string describe_traps(const std::vector<const Function*>& overloads) {
  const auto count = std::ranges::count_if(overloads, &Function::traps);
  if (count == 0) {
    return "no";
  }
  return count < std::ssize(overloads) || overloads[0]->specialise != nullptr ? "some calls"
                                                                              : "yes";
}

/// One form for overloads that differ only within families of types.
std::string describe_form(const std::vector<const Function*>& overloads) {
  const Function& first = *overloads[0];
  const bool one_result = std::ranges::all_of(
      overloads, [&](const Function* other) { return other->result == first.result; });
  return fmt::format("({}) → {}",
                     overloads.size() == 1 ? first.describe_parameters() : family_signature(first),
                     one_result ? describe_type(first.result) : family_of(first.result));
}

std::string describe_names(std::string_view names) {
  std::string text = "`";
  for (const char c : names) {
    text += c == ' ' ? "`, `" : c == '|' ? "\\|" : std::string(1, c);
  }
  return text + "`";
}

std::string function_list() {
  std::map<std::string_view, std::map<std::string, std::vector<const Function*>>> families;
  for (const Function& function : all_functions()) {
    // The binder writes these two for `= ANY` and for the order of nested values.
    if (!function.aggregate && function.names != "equals_any" && function.names != "order_key") {
      families[function.names][family_signature(function) + family_of(function.result)].push_back(
          &function);
    }
  }
  std::string text = "\n| Name | Forms | Can trap |\n|---|---|---|\n";
  for (const auto& [names, signatures] : families) {
    std::map<std::string, std::vector<std::string>> forms;
    for (const auto& [signature, overloads] : signatures) {
      forms[describe_traps(overloads)].push_back(describe_form(overloads));
    }
    for (const auto& [traps, list] : forms) {
      text +=
          fmt::format("| {} | {} | {} |\n", describe_names(names), fmt::join(list, "; "), traps);
    }
  }
  return text;
}

TEST(FunctionList, NamesEveryAggregate) {
  std::stringstream page;
  page << std::ifstream(TENON_SQL_DOC).rdbuf();
  for (const Function& function : all_functions()) {
    EXPECT_TRUE(!function.aggregate || page.str().contains(fmt::format("`{}`", function.name())))
        << function.name();
  }
}

TEST(FunctionList, IsCurrent) {
  std::stringstream page;
  page << std::ifstream(TENON_SQL_DOC).rdbuf();
  const size_t mark = page.str().find(kMark);
  ASSERT_NE(mark, std::string::npos);
  const std::string current = page.str().substr(0, mark + kMark.size()) + function_list();
  if (std::getenv("TENON_UPDATE_DOCS") != nullptr) {
    std::ofstream(TENON_SQL_DOC) << current;
  }
  EXPECT_EQ(page.str(), current)
      << "to rewrite it, run TENON_UPDATE_DOCS=1 build/bin/functions_test";
}

}  // namespace
}  // namespace tenon
