#include "driver/outline.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/structure.h"
#include "common/names.h"
#include "common/text/zone.h"
#include "driver/fingerprint.h"
#include "driver/meaning.h"
#include "functions/function.h"
#include "planner/lookup.h"
#include "planner/stages.h"

namespace tenon::driver {
namespace {

using runtime::Outline;

std::vector<std::string> limits_in(const plan::Plan& plan) {
  std::vector<std::string> limits;
  for (const plan::Step& step : plan::driving_route(plan).steps) {
    if (const auto* limit = std::get_if<plan::Limit>(&step)) {
      limits.push_back(
          fmt::format("{} OFFSET {}", limit->count.value_or(UINT64_MAX), limit->offset));
    }
  }
  return limits;
}

/// The order in which they were written does not matter.
std::string sorted_list(std::vector<std::string> texts) {
  std::ranges::sort(texts);
  return fmt::to_string(fmt::join(texts, ", "));
}

/// The options that decide which rows an input gives. None of them holds a secret.
constexpr auto kReadingOptions = std::to_array<std::string_view>({
    "connector",
    "topic",
    "format",
    "op_column",
    "changes",
    "encoding",
    "delimiter",
    "delim",
    "sep",
    "quote",
    "escape",
    "comment",
    "header",
    "skip",
    "names",
    "column_names",
    "trim",
    "null",
    "nullstr",
    "allow_quoted_nulls",
    "keep_empty_rows",
    "decimal",
    "decimal_separator",
    "date_format",
    "dateformat",
    "timestamp_format",
    "timestampformat",
    "blob_format",
});
constexpr const char* kReading = "the reading";

std::string reading_of(const bound::Relation& relation) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : relation.options) {
    if (std::ranges::contains(kReadingOptions, name)) {
      parts.push_back(fmt::format("{} = {}", name, json_quoted(value)));
    }
  }
  return sorted_list(std::move(parts));
}

/// Describes the state of a plan.
class StateDescriber {
 public:
  StateDescriber(const bound::Query& query, const plan::Plan& plan) : query_(query), plan_(plan) {
    name_columns(plan::driving_route(plan).source, "");
    std::map<size_t, int> readings;
    for (size_t side = 0; side < plan.sides.size(); ++side) {
      const plan::Source& source = plan::source_of(plan, side);
      if (source.kind == plan::Source::Kind::Driving ||
          plan.sides[side].purpose != plan::Side::Purpose::Join) {
        continue;
      }
      const std::string owner =
          fmt::format("{}#{}.", structure_of(relation_of(side).name), ++readings[source.relation]);
      name_columns(source, owner);
      for (const plan::Stored& stored : plan.sides[side].stored) {
        names_.try_emplace(stored.column, owner + joined_text(stored.value));
      }
    }
  }

  runtime::Traits traits_of(size_t index) const {
    const plan::Side& side = plan_.sides[index];
    const plan::StreamPolicy& policy = *side.stream;
    runtime::Traits traits = selection_of(index);
    traits["the form"] = form_of(index);
    if (plan::takes_changes(side) && !relation_of(index).primary_key.empty()) {
      traits["the primary key"] = primary_key_text(relation_of(index));
    }
    if (std::string metadata = metadata_text(relation_of(index)); !metadata.empty()) {
      traits["the metadata"] = std::move(metadata);
    }
    if (std::string reading = reading_of(relation_of(index)); policy.gated && !reading.empty()) {
      traits[kReading] = std::move(reading);
    }
    if (policy.snapshot.state_ttl) {
      traits["state_ttl"] = fmt::format("{} microseconds", *policy.snapshot.state_ttl);
    }
    if (policy.keep_versions) {
      traits["keep_versions"] = std::to_string(*policy.keep_versions);
    }
    if (policy.awaited || policy.snapshot.on_time || policy.reach) {
      traits["the watermark"] = watermark_of(plan::source_of(plan_, index));
    }
    if (policy.pruned) {
      traits["what drops versions"] = watermark_of(plan::driving_route(plan_).source);
    }
    if (!policy.gated) {
      add_two_way_traits(index, traits);
    }
    if (query_.settings.zone != nullptr && has_zoned_time(index, traits)) {
      traits["the time zone"] = query_.settings.zone->name();
    }
    return traits;
  }

  std::string windows_of(const plan::Stages& stages) const {
    const plan::Stage& head = stages.all[stages.head];
    const auto input = [&](size_t place) {
      const ExprPtr& value = plan::outputs_of(plan_)[place].value;
      return fmt::format("{} {};", joined_text(value), value->type.name());
    };
    std::string text = "keys ";
    for (const size_t key : head.passed) {
      text += input(key);
    }
    for (const plan::AggregateUse& use : std::get<plan::Grouping>(head.operation).aggregates) {
      const Expr& call = *use.call.call;
      text += fmt::format(" {} {}", call.function->name(), use.call.distinct ? "DISTINCT " : "");
      for (size_t index = 0; index < call.args.size(); ++index) {
        text += index < use.arguments.size() ? input(use.arguments[index])
                                             : joined_text(call.args[index]) + ';';
      }
      text += use.filter ? " FILTER " + input(*use.filter) : "";
      for (const auto& [column, direction] : use.order) {
        text += fmt::format(" BY {}{:d}{:d}", input(column), direction.descending,
                            direction.nulls_first);
      }
    }
    return fmt::format("{} limits {} zone {}", text,
                       fmt::join(limits_in(stages.all.back().plan), ";"),
                       query_.settings.zone != nullptr ? query_.settings.zone->name() : "");
  }

 private:
  const bound::Relation& relation_of(size_t side) const {
    return query_.relations[plan::source_of(plan_, side).relation];
  }

  void name_columns(const plan::Source& source, const std::string& owner) {
    const Schema& columns = query_.relations[source.relation].columns;
    for (size_t column = 0; column < columns.size(); ++column) {
      own_names_[source.columns[column]] = structure_of(columns[column].name);
      names_[source.columns[column]] = owner + own_names_[source.columns[column]];
    }
  }

  /// Of an expression over one relation.
  std::string own_text(const ExprPtr& expr) const {
    return structure_of(*expr, [this](const Expr& column) { return own_names_.at(column.column); });
  }

  /// The items of an UNNEST have only their labels.
  std::string joined_text(const ExprPtr& expr) const {
    return structure_of(*expr, [this](const Expr& column) {
      return names_.contains(column.column) ? names_.at(column.column) : column.label;
    });
  }

  std::string watermark_of(const plan::Source& source) const {
    const bound::Relation& relation = query_.relations[source.relation];
    return column_text(relation.columns[relation.watermark->column]);
  }

  /// A row is stored if it passes the filters and has a key.
  runtime::Traits selection_of(size_t side) const {
    std::vector<std::string> keys;
    for (const plan::Index::Key& key : plan_.sides[side].index.keys) {
      keys.push_back(own_text(key.value) + (key.null_matches ? " or NULL" : ""));
    }
    std::vector<std::string> filters;
    for (const plan::Step& step : plan::pipeline_of(plan_, side).steps) {
      const plan::Conjunct& conjunct = std::get<plan::Filter>(step).conjunct;
      filters.push_back((conjunct.clause == plan::Clause::Select ? "computing " : "") +
                        own_text(conjunct.expr));
    }
    const plan::Index& index = plan_.sides[side].index;
    runtime::Traits traits{{"the key", sorted_list(keys)}, {"the filter", sorted_list(filters)}};
    if (index.bounds) {
      traits["the range"] =
          own_text(index.bounds->low.value) + " to " + own_text(index.bounds->high.value);
    }
    if (index.network) {
      traits["the network"] = own_text(index.network);
    }
    std::erase_if(traits, [](const auto& trait) { return trait.second.empty(); });
    return traits;
  }

  std::string form_of(size_t index) const {
    const plan::Side& side = plan_.sides[index];
    std::string form = side.keeps == plan::Keeps::Latest ? "LATEST"
                       : side.stream->gated              ? "SNAPSHOT"
                                                         : "two-way";
    if (const auto& order = side.index.order) {
      const bool looks_back =
          order->op == CompareOp::Greater || order->op == CompareOp::GreaterEqual;
      const bool is_strict = order->op == CompareOp::Greater || order->op == CompareOp::Less;
      form = fmt::format("ASOF {}{} {}", looks_back ? '>' : '<', is_strict ? "" : "=",
                         own_text(order->time));
    }
    return form + (side.stream->snapshot.on_time ? " on_time" : "") +
           (plan::source_of(plan_, index).history_only ? " of the history" : "");
  }

  void add_two_way_traits(size_t index, runtime::Traits& traits) const {
    const plan::Join& own = *std::ranges::find(plan_.joins, index, &plan::Join::side);
    const size_t other = std::ranges::find_if(plan_.joins, [&](const plan::Join& join) {
                           return join.side != index && plan_.sides[join.side].stream;
                         })->side;
    if (const std::optional<int64_t> reach = plan_.sides[index].stream->reach) {
      traits["the time bound"] =
          fmt::format("{} steps of {}", *reach, watermark_of(plan::source_of(plan_, other)));
    }
    if (plan::source_of(plan_, index).kind == plan::Source::Kind::Driving) {
      traits["the other stream"] = structure_of(relation_of(other).name);
    }
    if (own.marks != plan::Join::Marks::StoredRow) {
      return;
    }
    // Its rows remember whether they have matched.
    std::vector<std::string> conditions;
    conditions.reserve(own.keys.size() + own.residuals.size());
    for (const plan::Comparison& key : own.keys) {
      conditions.push_back(joined_text(key.build) + " = " + joined_text(key.probe));
    }
    for (const plan::Conjunct& residual : own.residuals) {
      conditions.push_back(joined_text(residual.expr));
    }
    for (const auto& [name, text] : selection_of(other)) {
      conditions.push_back(fmt::format("{} {}", name, text));
    }
    traits["what LEFT counts as a match"] = sorted_list(conditions);
  }

  /// The zone decides how such a time is read, and what is computed from it.
  bool has_zoned_time(size_t side, const runtime::Traits& traits) const {
    const std::string zoned = Type(TypeId::TimestampTz).name();
    const Schema& columns = relation_of(side).columns;
    return std::ranges::any_of(
               plan::wanted_columns(plan::source_of(plan_, side)),
               [&](size_t at) { return columns[at].type.name().contains(zoned); }) ||
           std::ranges::any_of(traits,
                               [&](const auto& each) { return each.second.contains(zoned); });
  }

  const bound::Query& query_;
  const plan::Plan& plan_;
  /// With their relation, and without.
  std::map<ColumnId, std::string> names_;
  std::map<ColumnId, std::string> own_names_;
};

}  // namespace

Outline outline_of(const Query& query, const plan::Plan& plan, const runtime::EngineSpec& spec) {
  Outline outline{.printed = fingerprint_of(query.bound()),
                  .meaning = meaning_of(query.bound()),
                  .limits = limits_in(plan)};
  for (const runtime::PortSpec& port : spec.ports) {
    Outline::Stream stream{.name = port.port.name, .gives_output = port.port.gives_output()};
    std::ranges::transform(port.port.columns, std::back_inserter(stream.columns), column_text);
    stream.time = port.time_column ? stream.columns[*port.time_column] : "";
    outline.streams.push_back(std::move(stream));
  }
  const StateDescriber describer(query.bound(), plan);
  for (const runtime::StreamSpec& stream : spec.streams) {
    const std::vector<size_t> columns = plan::wanted_columns(plan::source_of(plan, stream.side));
    outline.sides.push_back({.name = stream.name,
                             .stream = stream.port,
                             .optional = stream.optional,
                             .has_ttl = stream.ttl.has_value(),
                             .traits = describer.traits_of(stream.side),
                             .columns = {columns.begin(), columns.end()}});
  }
  for (const Outline::Side& side : outline.sides) {
    if (const auto reading = side.traits.find(kReading); reading != side.traits.end()) {
      outline.meaning[fmt::format("{} of {}", kReading, outline.streams[side.stream].name)] =
          reading->second;
    }
  }
  std::ranges::transform(query.output(), std::back_inserter(outline.output), &Field::name);
  if (spec.closes_windows && query.stages().flows) {
    outline.summary = Outline::Summary::Windows;
    outline.windows = describer.windows_of(query.stages());
  } else if (query.has_sequel()) {
    outline.summary = Outline::Summary::WholeInput;
  }
  return outline;
}

}  // namespace tenon::driver
