#include "driver/cache/recipe.h"

#include <algorithm>
#include <utility>

#include "common/text/zone.h"
#include "driver/cache/encoding.h"
#include "functions/function.h"
#include "planner/lookup.h"

namespace tenon::driver {
namespace {

/// It takes each part of the plan apart by a structured binding, so that a new member does not
/// compile until it is decided here whether it matters.
class RecipeWriter {
 public:
  RecipeWriter(Encoder& out, const plan::Pipeline& pipeline)
      : out_(out), pipeline_(pipeline), columns_(pipeline.source.columns) {}

  /// Gives the reason why the side has no recipe, or else nothing.
  std::string add_side(const plan::Side& side) {
    const auto& [alias, purpose, keeps, stored, index, stream, is_on_disk] = side;
    if (is_on_disk) {
      return "its state is on disk";
    }
    out_.numbers(pipeline_.source.wanted).numbers(pipeline_.source.as_given);
    out_.number(pipeline_.steps.size());
    for (const plan::Step& step : pipeline_.steps) {
      out_.number(step.index());
      std::visit([this](const auto& each) { add_step(each); }, step);
    }
    out_.number(std::to_underlying(purpose)).number(std::to_underlying(keeps));
    add_index(index);
    out_.number(stored.size());
    for (const plan::Stored& column : stored) {
      add(column.value);
    }
    return obstacle_;
  }

 private:
  template <typename... Flags>
  void add_flags(Flags... flags) {
    (out_.number(flags ? 1 : 0), ...);
  }
  void add_count(std::optional<uint64_t> count) {
    add_flags(count.has_value());
    out_.number(count.value_or(0));
  }

  void add_step(const plan::Filter& filter) {
    add_flags(filter.conjunct.clause == plan::Clause::Select);
    add(filter.conjunct.expr);
  }
  void add_step(const plan::Limit& limit) {
    const auto& [offset, count] = limit;
    out_.number(offset);
    add_count(count);
  }
  void add_step(const plan::Unnest& unnest) {
    add_flags(unnest.keeps_empty);
    add_all(unnest.lists);
    for (const ExprPtr& column : unnest.columns) {
      columns_.push_back(column->column);
    }
  }
  void add_step(const plan::Probe& /*probe*/) { refuse(kJoinedFirst); }
  void add_step(const plan::Await& /*await*/) { refuse(kJoinedFirst); }

  void add_index(const plan::Index& index) {
    const auto& [keys, order, bounds, network, only_asked, max_rows_for_key, covers_primary_key,
                 is_primary_key] = index;
    add_flags(order.has_value(), bounds.has_value(), only_asked, covers_primary_key,
              is_primary_key);
    add_count(max_rows_for_key);
    add(network);
    out_.number(keys.size());
    for (const auto& [value, null_matches] : keys) {
      add(value);
      add_flags(null_matches);
    }
    if (order) {
      const auto& [time, op] = *order;
      add(time);
      out_.number(std::to_underlying(op));
    }
    if (bounds) {
      const auto& [low, high, one_point] = *bounds;
      for (const auto& [value, strict, may_be_open] : {low, high}) {
        add(value);
        add_flags(strict, may_be_open, one_point);
      }
    }
  }

  void add_all(const std::vector<ExprPtr>& exprs) {
    out_.number(exprs.size());
    for (const ExprPtr& expr : exprs) {
      add(expr);
    }
  }

  void add(const ExprPtr& expr) {
    add_flags(expr != nullptr);
    if (expr == nullptr) {
      return;
    }
    const auto& [kind, type, args, span, constant, column, label, function, op, field, implicit,
                 literal, parameter, untyped, depth, weight] = *expr;
    out_.number(std::to_underlying(kind)).type(type).number(std::to_underlying(op)).number(field);
    add_flags(implicit);
    add_all(args);
    if (kind == ExprKind::Constant) {
      add_constant(constant);
    } else if (kind == ExprKind::Column) {
      add_column(column);
    } else if (function != nullptr) {
      out_.text(function->names).text(function->describe_parameters());
      if (function->reads_clock) {
        refuse("what it keeps depends on now()");
      }
    }
  }

  void add_constant(const Value& value) {
    const Datum datum = value.datum();
    add_flags(value.is_null());
    if (value.type().is_bytes()) {
      out_.text(datum.bytes());
    } else {
      out_.number(datum.low).number(datum.high);
    }
  }

  /// By its place, since ids depend on the rest of the query.
  void add_column(ColumnId column) {
    const auto place = std::ranges::find(columns_, column);
    out_.number(place - columns_.begin());
    if (place != columns_.end()) {
      return;
    }
    if (const auto known = pipeline_.definitions.find(column);
        known != pipeline_.definitions.end()) {
      add(known->second);
    } else {
      refuse(kJoinedFirst);
    }
  }

  void refuse(std::string_view reason) { obstacle_ = reason; }

  static constexpr std::string_view kJoinedFirst = "a subquery joins it with another table first";

  Encoder& out_;
  const plan::Pipeline& pipeline_;
  /// Those of the source, and of the UNNESTs so far.
  std::vector<ColumnId> columns_;
  std::string obstacle_;
};

}  // namespace

std::expected<std::string, std::string> recipe_of(const bound::Query& query, const plan::Plan& plan,
                                                  std::span<const size_t> sides,
                                                  const std::vector<bool>& wanted,
                                                  const std::vector<bool>& carried) {
  const bound::Relation& table = query.relations[plan::source_of(plan, sides.front()).relation];
  Encoder out;
  out.text(query.settings.zone != nullptr ? query.settings.zone->name() : "");
  out.columns(table.columns).number(table.inferred ? 1 : 0);
  out.numbers(table.not_null).numbers(table.primary_key);
  out.numbers(wanted).numbers(carried);
  for (const size_t side : sides) {
    const std::string obstacle =
        RecipeWriter(out, plan::pipeline_of(plan, side)).add_side(plan.sides[side]);
    if (!obstacle.empty()) {
      return std::unexpected(obstacle);
    }
  }
  return out.bytes();
}

}  // namespace tenon::driver
