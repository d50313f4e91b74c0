#include "binder/tree.h"

#include <algorithm>

#include "binder/typing.h"

namespace tenon::bound {
namespace {

/// Rewrites the parts of one node in place, and notes whether any has changed.
class PartMapper {
 public:
  PartMapper(const FromMap& map_input, const ExprMap& map_expr)
      : map_input_(map_input), map_expr_(map_expr) {}

  size_t changes() const { return changes_; }

  void operator()(Scan& /*scan*/) {}
  void operator()(Subquery& subquery) { map(subquery.select); }

  void operator()(Join& join) {
    map(join.left);
    map(join.right);
    map(join.on);
    map(join.order);
  }

  void operator()(Group& group) {
    map(group.input);
    map(group.where);
    for (Group::Key& key : group.keys) {
      map(key.value);
    }
    for (Group::Aggregated& aggregated : group.aggregates) {
      map_exprs(aggregated.call, [this](const ExprPtr& expr) { return mapped(expr); });
    }
  }

  void operator()(Over& over) {
    map(over.input);
    map(over.where);
    for (WindowCall& call : over.calls) {
      map_exprs(call, [this](const ExprPtr& expr) { return mapped(expr); });
    }
  }

  void operator()(Union& all) {
    for (SelectPtr& branch : all.branches) {
      map(branch);
    }
  }

  void operator()(Unnest& unnest) {
    for (ExprPtr& list : unnest.lists) {
      map(list);
    }
  }

 private:
  ExprPtr mapped(ExprPtr expr) {
    map(expr);
    return expr;
  }

  void map(ExprPtr& expr) {
    if (expr != nullptr) {
      const ExprPtr before = std::exchange(expr, map_expr_(expr));
      changes_ += before != expr ? 1 : 0;
    }
  }

  void map(FromPtr& from) {
    const FromPtr before = std::exchange(from, map_input_(from));
    changes_ += before != from ? 1 : 0;
  }

  void map(std::vector<OrderKey>& order) {
    for (OrderKey& key : order) {
      map(key.value);
    }
  }

  void map(SelectPtr& select) {
    const size_t before = changes_;
    auto copy = std::make_shared<Select>(*select);
    map(copy->from);
    map(copy->where);
    for (Output& output : copy->outputs) {
      map(output.value);
    }
    map(copy->order);
    if (changes_ > before) {
      select = std::move(copy);
    }
  }

  const FromMap& map_input_;
  const ExprMap& map_expr_;
  size_t changes_ = 0;
};

/// Calls `visit` with each node that gives columns of its own to those of `from`.
void for_each_giver(const From& from, const std::function<void(const From&)>& visit) {
  if (const auto* join = std::get_if<Join>(&from.node)) {
    for_each_giver(*join->left, visit);
    if (join->kind != JoinKind::Semi && join->kind != JoinKind::Anti) {
      for_each_giver(*join->right, visit);
    }
    return;
  }
  if (const auto* over = std::get_if<Over>(&from.node)) {
    for_each_giver(*over->input, visit);
  }
  visit(from);
}

/// Of a Group, an Over, a Union or an Unnest.
std::vector<ExprPtr> results_of(const From& from) {
  std::vector<ExprPtr> results;
  if (const auto* group = std::get_if<Group>(&from.node)) {
    std::ranges::transform(group->keys, std::back_inserter(results), &Group::Key::result);
    std::ranges::transform(group->aggregates, std::back_inserter(results),
                           &Group::Aggregated::result);
  } else if (const auto* over = std::get_if<Over>(&from.node)) {
    std::ranges::transform(over->calls, std::back_inserter(results), &WindowCall::result);
  } else if (const auto* all = std::get_if<Union>(&from.node)) {
    results = all->columns;
  } else if (const auto* unnest = std::get_if<Unnest>(&from.node)) {
    results = unnest->columns;
  }
  return results;
}

/// Of a Scan or a Subquery.
std::span<const ColumnId> listed_ids(const From& from) {
  if (const auto* scan = std::get_if<Scan>(&from.node)) {
    return scan->columns;
  }
  const auto* subquery = std::get_if<Subquery>(&from.node);
  return subquery != nullptr ? subquery->columns : std::span<const ColumnId>();
}

Field listed_field(std::span<const Relation> relations, const From& from, size_t index) {
  if (const auto* scan = std::get_if<Scan>(&from.node)) {
    return relations[scan->relation].columns[index];
  }
  const Output& output = std::get<Subquery>(from.node).select->outputs[index];
  return {output.name, output.value->type};
}

void map_each(std::vector<ExprPtr>& values, const ExprMap& map) {
  std::ranges::transform(values, values.begin(), map);
}

void map_keys(std::vector<OrderKey>& order, const ExprMap& map) {
  for (OrderKey& key : order) {
    key.value = map(key.value);
  }
}

}  // namespace

ExprPtr NewColumns::add(Type type, std::string label, Span span) {
  return make_column(next_++, std::move(type), std::move(label), span);
}

ExprPtr NewColumns::add_for(const ExprPtr& value) {
  const bool is_atom = value->args.empty();
  return add(value->type, is_atom ? tenon::to_sql(*value) : "(" + tenon::to_sql(*value) + ")",
             value->span);
}

FromPtr make_subquery(Select select, std::span<const ExprPtr> columns, Span span,
                      std::string alias) {
  Subquery subquery{std::make_shared<const Select>(std::move(select))};
  std::ranges::transform(columns, std::back_inserter(subquery.columns), &Expr::column);
  return make_from(std::move(subquery), span, std::move(alias));
}

FromPtr make_unnest(FromPtr left, Unnest unnest, Span span) {
  const Span whole = left->span;
  return make_from(Join{.form = JoinForm::Unnest,
                        .left = std::move(left),
                        .right = make_from(std::move(unnest), span, "unnest"),
                        .is_implied = true},
                   whole);
}

std::vector<Output> as_outputs(std::span<const ExprPtr> values) {
  std::vector<Output> outputs;
  for (const ExprPtr& value : values) {
    outputs.push_back({tenon::to_sql(*value), value});
  }
  return outputs;
}

ExprPtr conjunction_of(std::vector<ExprPtr> conditions) {
  std::erase(conditions, nullptr);
  if (conditions.size() < 2) {
    return conditions.empty() ? nullptr : conditions[0];
  }
  return make_and(std::move(conditions));
}

void map_exprs(AggregateCall& call, const ExprMap& map) {
  std::vector<ExprPtr> arguments = call.call->args;
  map_each(arguments, map);
  if (arguments != call.call->args) {
    call.call = with_args(*call.call, std::move(arguments));
  }
  call.filter = call.filter ? map(call.filter) : nullptr;
  map_keys(call.order, map);
}

void map_exprs(WindowCall& call, const ExprMap& map) {
  if (call.aggregate.call) {
    map_exprs(call.aggregate, map);
  }
  map_each(call.arguments, map);
  map_each(call.partition, map);
  map_keys(call.order, map);
  call.start = call.start ? map(call.start) : nullptr;
  call.end = call.end ? map(call.end) : nullptr;
}

FromPtr map_parts(const FromPtr& from, const FromMap& map_input, const ExprMap& map_expr) {
  if (std::holds_alternative<Scan>(from->node)) {
    return from;
  }
  auto copy = std::make_shared<From>(*from);
  PartMapper mapper(map_input, map_expr);
  std::visit(mapper, copy->node);
  return mapper.changes() > 0 ? copy : from;
}

FromPtr map_deeply(const FromPtr& from, const ExprMap& map) {
  return map_parts(from, [&](const FromPtr& input) { return map_deeply(input, map); }, map);
}

void for_each_node(const FromPtr& from, const std::function<void(const From&)>& visit) {
  visit(*from);
  const auto descend = [&](const FromPtr& input) {
    for_each_node(input, visit);
    return input;
  };
  map_parts(from, descend, std::identity());
}

std::vector<ColumnId> offered_ids(const From& from) {
  std::vector<ColumnId> ids;
  for_each_giver(from, [&](const From& giver) {
    std::ranges::copy(listed_ids(giver), std::back_inserter(ids));
    std::ranges::transform(results_of(giver), std::back_inserter(ids), &Expr::column);
  });
  return ids;
}

std::vector<ExprPtr> offered_columns(std::span<const Relation> relations, const From& from) {
  std::vector<ExprPtr> columns;
  for_each_giver(from, [&](const From& giver) {
    const std::span<const ColumnId> ids = listed_ids(giver);
    for (size_t index = 0; index < ids.size(); ++index) {
      const auto [name, type] = listed_field(relations, giver, index);
      const bool is_qualified = giver.alias.empty() || name.contains('.');
      columns.push_back(
          make_column(ids[index], type, is_qualified ? name : giver.alias + '.' + name));
    }
    std::ranges::copy(results_of(giver), std::back_inserter(columns));
  });
  return columns;
}

ColumnMap outer_reads(const FromPtr& from) {
  ColumnMap reads;
  std::vector<ColumnId> given;
  const auto note_input = [&](const FromPtr& input) {
    reads.merge(outer_reads(input));
    std::ranges::copy(offered_ids(*input), std::back_inserter(given));
    return input;
  };
  map_parts(from, note_input, [&](const ExprPtr& expr) {
    add_reads(expr, reads);
    return expr;
  });
  for (const ColumnId column : given) {
    reads.erase(column);
  }
  return reads;
}

}  // namespace tenon::bound
