// Aggregates, window functions and orders as SQL.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/tree.h"
#include "functions/function.h"

namespace tenon::bound {
namespace {

std::string list_sql(std::span<const ExprPtr> values) {
  std::vector<std::string> texts;
  for (const ExprPtr& value : values) {
    texts.push_back(tenon::to_sql(*value));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string edge_sql(FrameEdge edge, const ExprPtr& distance, FrameUnit unit) {
  constexpr std::array kEdges = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                 "UNBOUNDED FOLLOWING"};
  const std::string value = distance ? tenon::to_sql(*distance) : "";
  return distance && unit == FrameUnit::Range ? value : value + kEdges[std::to_underlying(edge)];
}

std::string frame_sql(const WindowCall& call) {
  constexpr std::array kUnits = {"ROWS", "RANGE", "GROUPS"};
  constexpr std::array kExclusions = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                      " EXCLUDE TIES"};
  const auto [unit, start, end, exclusion] = call.frame;
  return fmt::format("{} BETWEEN {} AND {}{}", kUnits[std::to_underlying(unit)],
                     edge_sql(start, call.start, unit), edge_sql(end, call.end, unit),
                     kExclusions[std::to_underlying(exclusion)]);
}

}  // namespace

std::string to_sql(std::span<const OrderKey> order) {
  std::vector<std::string> texts;
  for (const auto& [value, direction] : order) {
    texts.push_back(tenon::to_sql(*value) + (direction.descending ? " DESC" : "") +
                    (direction.nulls_first ? " NULLS FIRST" : ""));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string to_sql(const Unnest& unnest) {
  std::string text;
  for (const ExprPtr& list : unnest.lists) {
    text += (text.empty() ? "" : ", ") + tenon::to_sql(*list);
  }
  return text;
}

std::string to_sql(const AggregateCall& call) {
  const std::vector<ExprPtr>& arguments = call.call->args;
  return fmt::format("{}({}{}{}){}", call.call->function->name(), call.distinct ? "DISTINCT " : "",
                     arguments.empty() ? "*" : list_sql(arguments),
                     call.order.empty() ? "" : " ORDER BY " + to_sql(call.order),
                     call.filter ? " FILTER (WHERE " + tenon::to_sql(*call.filter) + ")" : "");
}

std::string to_sql(const WindowCall& call) {
  std::vector<std::string> window;
  if (!call.partition.empty()) {
    window.push_back("PARTITION BY " + list_sql(call.partition));
  }
  if (!call.order.empty()) {
    window.push_back("ORDER BY " + to_sql(call.order));
  }
  if (call.frame != FrameShape()) {
    window.push_back(frame_sql(call));
  }
  const std::string function =
      call.function == WindowFunction::Aggregate
          ? to_sql(call.aggregate)
          : fmt::format("{}({}{})", kWindowFunctionNames[std::to_underlying(call.function)],
                        list_sql(call.arguments), call.ignore_nulls ? " IGNORE NULLS" : "");
  return fmt::format("{} OVER ({})", function, fmt::join(window, " "));
}

}  // namespace tenon::bound
