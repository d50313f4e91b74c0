#include "planner/lowering/lowering.h"

#include <algorithm>

#include "planner/conjuncts.h"
#include "planner/lookup.h"
#include "planner/lowering/placement.h"
#include "planner/lowering/stream_policy.h"

namespace tenon::plan {
namespace {

/// A pipeline being made. Subqueries that drive it are flattened into it.
struct Draft {
  Pipeline pipeline;
  /// The columns of those subqueries.
  ColumnMap definitions;

  ExprPtr flatten(const ExprPtr& expr) const { return substitute(expr, definitions); }

  void add_unnest(bound::Unnest unnest, JoinKind kind) {
    for (ExprPtr& list : unnest.lists) {
      list = flatten(list);
    }
    pipeline.steps.emplace_back(Unnest{std::move(unnest), kind == JoinKind::Left});
  }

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

PlacementRules rules_of(const bound::Query& query, const bound::Select& select,
                        const PlanOptions& options) {
  // Which rows reach a probe decides what a TTL keeps, and which rows keep_versions makes late.
  const bool has_ttl = plan::has_ttl(query, *select.from);
  const bool probes_matter = has_ttl || query.settings.keep_versions;
  return {query.settings.eager_single_side_traps, has_ttl,
          options.diagnose_misses && !probes_matter};
}

class PipelineBuilder {
 public:
  PipelineBuilder(const bound::Query& query, const bound::Select& select,
                  const PlanOptions& options)
      : query_(query),
        rules_(rules_of(query, select, options)),
        plan_{.diagnoses_misses = options.diagnose_misses} {}

  Plan build(const bound::Select& select) {
    plan_.from = select.from;
    for (const bound::Output& output : select.outputs) {
      add_reads(output.value, needed_);
    }
    Draft draft;
    add_from(*select.from, select.where, draft);
    add_limit(select, draft);

    OutputSink sink;
    for (const bound::Output& output : select.outputs) {
      sink.columns.push_back({output.name, draft.flatten(output.value)});
    }
    draft.pipeline.sink = std::move(sink);
    plan_.pipelines.push_back(std::move(draft.pipeline));
    keep_what_is_read(plan_.pipelines.back(), {});
    return std::move(plan_);
  }

 private:
  /// What is known of a side until its stored columns are chosen.
  struct Offer {
    std::set<ColumnId> columns;
    ColumnMap definitions;
  };

  /// Such a join must stay the first: its side's rows will probe the driving rows as they came.
  bool begins_ungated(const JoinChain& chain) const {
    const auto policy = chain.links.empty() ? std::nullopt : policy_of(query_, chain.links.front());
    return policy && !policy->gated;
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
      if (const auto* unnest = std::get_if<bound::Unnest>(&link.right->node)) {
        std::ranges::for_each(unnest->lists,
                              [&](const ExprPtr& list) { add_reads(list, needed_); });
      }
      for (const bound::OrderKey& key : link.order) {
        add_reads(key.value, needed_);
      }
    }
    PlacementRules rules = rules_;
    if (begins_ungated(chain)) {
      rules.keep_written_order = true;
      rules.diagnose_misses = false;
    }
    Placement placement = place_conjuncts(chain, rules);

    if (const auto* subquery = std::get_if<bound::Subquery>(&chain.first->node)) {
      add_subquery(*subquery, draft);
    } else {
      const auto& scan = std::get<bound::Scan>(chain.first->node);
      Source& source = draft.pipeline.source;
      source.relation = scan.relation;
      source.alias = alias_of(*chain.first);
      source.columns = scan.columns;
      source.history_only = scan.history_only;
    }
    draft.add_filters(std::move(placement.driving_filters));
    for (PlacedJoin& join : placement.joins) {
      if (const auto* unnest = std::get_if<bound::Unnest>(&join.link.right->node)) {
        draft.add_unnest(*unnest, join.link.kind);
      } else {
        draft.pipeline.steps.emplace_back(Probe{add_join(join, draft)});
      }
      draft.add_filters(std::move(join.filters_after));
    }
  }

  static void add_limit(const bound::Select& select, Draft& draft) {
    if (select.is_limited()) {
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

  /// Adds the join, its side, and the pipeline that builds that.
  size_t add_join(PlacedJoin& placed, const Draft& probing) {
    const Link& link = placed.link;
    Side side{.alias = unique_alias(alias_of(*link.right)),
              .keeps = keeps_of(link.form),
              .stream = policy_of(query_, link)};
    Draft building{.pipeline = {.source = {.kind = Source::Kind::Input}}};
    add_from(*link.right, nullptr, building);
    building.add_filters(std::move(placed.build_filters));

    Join join{.side = plan_.sides.size(),
              .span = link.span,
              .kind = link.kind,
              .made_inner_by = placed.made_inner_by};
    const auto flatten = [&](Comparison comparison) {
      comparison.probe = probing.flatten(comparison.probe);
      comparison.build = building.flatten(comparison.build);
      return comparison;
    };
    std::ranges::transform(placed.keys, std::back_inserter(join.keys), flatten);
    join.asof = placed.asof.transform(flatten);
    join.residuals = std::move(placed.residuals);
    for (Conjunct& residual : join.residuals) {
      residual.expr = probing.flatten(residual.expr);
    }

    join.pick = link.pick;
    join.is_implied = link.is_implied;
    for (const auto& [value, direction] : link.order) {
      join.order.push_back({probing.flatten(value), direction});
    }
    building.pipeline.sink = BuildSink{join.side};
    plan_.pipelines.push_back(std::move(building.pipeline));
    plan_.sides.push_back(std::move(side));
    plan_.joins.push_back(std::move(join));
    offers_.push_back({columns_of(*link.right), std::move(building.definitions)});
    return plan_.joins.size() - 1;
  }

  std::string unique_alias(const std::string& wish) {
    std::string alias = wish;
    for (int repeat = 1; !aliases_.insert(alias).second; ++repeat) {
      alias = wish + "_" + std::to_string(repeat);
    }
    return alias;
  }

  /// `reads` are columns that are needed beside those that the steps and the sink read.
  void keep_what_is_read(Pipeline& pipeline, ColumnMap reads) {
    const ExprVisitor note = [&](const ExprPtr& expr) { add_reads(expr, reads); };
    for_each_expr(plan_, pipeline.sink, note);
    for (const Step& step : pipeline.steps) {
      for_each_expr(plan_, step, note);
    }
    for (const ColumnId column : pipeline.source.columns) {
      pipeline.source.wanted.push_back(reads.contains(column));
    }
    for (const Step& step : pipeline.steps) {
      if (const auto* probe = std::get_if<Probe>(&step)) {
        choose_stored(plan_.joins[probe->join], reads);
      }
    }
  }

  void choose_stored(const Join& join, const ColumnMap& read_above) {
    const Offer& offer = offers_[join.side];
    std::vector<Stored>& stored = plan_.sides[join.side].stored;
    for (const auto& [column, node] : read_above) {
      if (offer.columns.contains(column)) {
        stored.push_back({column, substitute(node, offer.definitions), node->label});
      }
    }
    ColumnMap reads;
    for (const Comparison& key : join.keys) {
      add_reads(key.build, reads);
    }
    if (join.asof) {
      add_reads(join.asof->build, reads);
    }
    keep_what_is_read(pipeline_of(plan_, join.side), std::move(reads));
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

Plan lower(const bound::Query& query, const bound::Select& select, const PlanOptions& options) {
  return PipelineBuilder(query, select, options).build(select);
}

}  // namespace tenon::plan
