#include "planner/lowering/lowering.h"

#include <algorithm>

#include "planner/conjuncts.h"
#include "planner/lowering/placement.h"
#include "planner/rules/streams.h"

namespace tenon::plan {
namespace {

/// A pipeline being made. Subqueries that drive it are flattened into it.
struct Draft {
  Pipeline pipeline;
  /// The columns of those subqueries.
  ColumnMap definitions;

  ExprPtr flatten(const ExprPtr& expr) const { return substitute(expr, definitions); }

  void add_filters(std::vector<Conjunct> conjuncts) {
    for (Conjunct& conjunct : conjuncts) {
      conjunct.expr = flatten(conjunct.expr);
      pipeline.steps.emplace_back(Filter{std::move(conjunct)});
    }
  }
};

std::string alias_of(const bound::From& from) {
  const auto* join = std::get_if<bound::Join>(&from.node);
  if (join != nullptr && from.alias.empty()) {
    return alias_of(*join->left) + "+" + alias_of(*join->right);
  }
  return from.alias.empty() ? "subquery" : from.alias;
}

Keeps keeps_of(bound::JoinForm form) {
  switch (form) {
    case bound::JoinForm::Asof:
      return Keeps::Versions;
    case bound::JoinForm::Latest:
      return Keeps::Latest;
    default:
      return Keeps::All;
  }
}

PlacementRules rules_of(const bound::Query& query, const PlanOptions& options) {
  // Which rows reach a probe decides what a TTL keeps, and which rows keep_versions makes late.
  const bool has_ttl = plan::has_ttl(query, *query.select.from);
  const bool probes_matter = has_ttl || query.settings.keep_versions;
  return {query.settings.eager_single_side_traps, has_ttl,
          options.diagnose_misses && !probes_matter};
}

class PipelineBuilder {
 public:
  PipelineBuilder(const bound::Query& query, const PlanOptions& options)
      : query_(query), rules_(rules_of(query, options)) {}

  Plan build() {
    const bound::Select& select = query_.select;
    for (const bound::Output& output : select.outputs) {
      add_reads(output.value, needed_);
    }
    Draft draft;
    add_from(*select.from, select.where, draft);
    add_limit(select, draft);

    ColumnMap reads;
    for (const bound::Output& output : select.outputs) {
      plan_.main.outputs.push_back({output.name, draft.flatten(output.value)});
      add_reads(plan_.main.outputs.back().value, reads);
    }
    plan_.main.pipeline = std::move(draft.pipeline);
    keep_what_is_read(plan_.main.pipeline, std::move(reads));
    return std::move(plan_);
  }

 private:
  /// What is known of a side until its stored columns are chosen.
  struct Offer {
    std::set<ColumnId> columns;
    ColumnMap definitions;
  };

  /// No table may then be probed before the second stream.
  bool begins_two_way(const JoinChain& chain) const {
    if (chain.links.empty()) {
      return false;
    }
    const Link& link = chain.links.front();
    Side side{.span = link.span, .keeps = keeps_of(link.form)};
    choose_feed(query_, *link.right, side);
    return side.feed == Feed::TwoWay;
  }

  void add_from(const bound::From& from, const ExprPtr& where, Draft& draft) {
    JoinChain chain = chain_of(query_, from);
    chain.where = where;
    add_reads(where, needed_);
    for (const ExprPtr& condition : chain.flattened_on) {
      add_reads(condition, needed_);
    }
    for (const Link& link : chain.links) {
      add_reads(link.on, needed_);
    }
    PlacementRules rules = rules_;
    if (begins_two_way(chain)) {
      rules.keep_written_order = true;
      rules.diagnose_misses = false;
    }
    Placement placement = place_conjuncts(chain, rules);

    if (const auto* subquery = std::get_if<bound::Subquery>(&chain.first->node)) {
      add_subquery(*subquery, draft);
    } else {
      const auto& scan = std::get<bound::Scan>(chain.first->node);
      draft.pipeline.relation = scan.relation;
      draft.pipeline.alias = alias_of(*chain.first);
      draft.pipeline.columns = scan.columns;
    }
    draft.add_filters(std::move(placement.driving_filters));
    for (PlacedJoin& join : placement.joins) {
      draft.pipeline.steps.emplace_back(Probe{add_side(join, draft)});
      draft.add_filters(std::move(join.filters_after));
    }
  }

  static void add_limit(const bound::Select& select, Draft& draft) {
    if (select.limit || select.offset > 0) {
      draft.pipeline.steps.emplace_back(Limit{select.offset, select.limit});
    }
  }

  void add_subquery(const bound::Subquery& subquery, Draft& draft) {
    const bound::Select& select = *subquery.select;
    std::vector<size_t> used;
    for (size_t index = 0; index < subquery.columns.size(); ++index) {
      if (needed_.contains(subquery.columns[index])) {
        used.push_back(index);
        add_reads(select.outputs[index].value, needed_);
      }
    }
    add_from(*select.from, select.where, draft);
    add_limit(select, draft);

    for (const size_t index : used) {
      const ExprPtr& value = select.outputs[index].value;
      if (ExprPtr trap = trap_in(value)) {
        draft.add_filters(
            {{value, Clause::Select, "a subquery computes it for each row that it yields", trap}});
      }
      draft.definitions[subquery.columns[index]] = draft.flatten(value);
    }
  }

  size_t add_side(PlacedJoin& join, const Draft& probing) {
    const bound::From& right = *join.link.right;
    Side side{.alias = unique_alias(alias_of(right)),
              .span = join.link.span,
              .kind = join.link.kind,
              .made_inner_by = join.made_inner_by,
              .keeps = keeps_of(join.link.form)};
    choose_feed(query_, right, side);

    Draft building;
    add_from(right, nullptr, building);
    building.add_filters(std::move(join.build_filters));

    const auto flatten = [&](Comparison comparison) {
      comparison.probe = probing.flatten(comparison.probe);
      comparison.build = building.flatten(comparison.build);
      return comparison;
    };
    std::ranges::transform(join.keys, std::back_inserter(side.keys), flatten);
    side.asof = join.asof.transform(flatten);
    side.residuals = std::move(join.residuals);
    for (Conjunct& residual : side.residuals) {
      residual.expr = probing.flatten(residual.expr);
    }

    side.pipeline = std::move(building.pipeline);
    plan_.sides.push_back(std::move(side));
    offers_.push_back({columns_of(right), std::move(building.definitions)});
    return plan_.sides.size() - 1;
  }

  std::string unique_alias(const std::string& wish) {
    std::string alias = wish;
    for (int repeat = 1; !aliases_.insert(alias).second; ++repeat) {
      alias = wish + "_" + std::to_string(repeat);
    }
    return alias;
  }

  /// `reads` are the columns that the pipeline's end reads.
  void keep_what_is_read(Pipeline& pipeline, ColumnMap reads) {
    for (const Step& step : pipeline.steps) {
      for_each_expr(plan_, step, [&](const ExprPtr& expr) { add_reads(expr, reads); });
    }
    for (const ColumnId column : pipeline.columns) {
      pipeline.wanted.push_back(reads.contains(column));
    }
    for (const Step& step : pipeline.steps) {
      if (const auto* probe = std::get_if<Probe>(&step)) {
        choose_stored(plan_.sides[probe->side], offers_[probe->side], reads);
      }
    }
  }

  void choose_stored(Side& side, const Offer& offer, const ColumnMap& read_above) {
    ColumnMap reads;
    for (const auto& [column, node] : read_above) {
      if (offer.columns.contains(column)) {
        side.stored.push_back({column, substitute(node, offer.definitions), node->label});
        add_reads(side.stored.back().value, reads);
      }
    }
    for (const Comparison& key : side.keys) {
      add_reads(key.build, reads);
    }
    if (side.asof) {
      add_reads(side.asof->build, reads);
    }
    keep_what_is_read(side.pipeline, std::move(reads));
  }

  const bound::Query& query_;
  PlacementRules rules_;
  Plan plan_;
  /// One for each side.
  std::vector<Offer> offers_;
  /// Columns that something above reads. A subquery's other columns are never computed.
  ColumnMap needed_;
  std::set<std::string> aliases_;
};

}  // namespace

std::vector<size_t> sides_probed_by(const Pipeline& pipeline) {
  std::vector<size_t> sides;
  for (const Step& step : pipeline.steps) {
    if (const auto* probe = std::get_if<Probe>(&step)) {
      sides.push_back(probe->side);
    }
  }
  return sides;
}

void for_each_expr(const Plan& plan, const Step& step,
                   const std::function<void(const ExprPtr&)>& visit) {
  if (const auto* filter = std::get_if<Filter>(&step)) {
    visit(filter->conjunct.expr);
  } else if (const auto* await = std::get_if<Await>(&step)) {
    visit(await->time);
  } else if (const auto* probe = std::get_if<Probe>(&step)) {
    const Side& side = plan.sides[probe->side];
    for (const Comparison& key : side.keys) {
      visit(key.probe);
    }
    if (side.asof) {
      visit(side.asof->probe);
    }
    for (const Conjunct& residual : side.residuals) {
      visit(residual.expr);
    }
  }
}

Plan build_pipelines(const bound::Query& query, const PlanOptions& options) {
  return PipelineBuilder(query, options).build();
}

}  // namespace tenon::plan
