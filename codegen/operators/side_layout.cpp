#include "codegen/operators/side_layout.h"

#include <algorithm>

#include "binder/expr_facts.h"
#include "binder/typing.h"
#include "planner/conjuncts.h"

namespace tenon::codegen {
namespace {

using plan::Feed;
using plan::JoinKind;
using runtime::SideCode;

class Fields {
 public:
  explicit Fields(SideLayout& layout) : values_(layout.values) {}

  size_t add(const ExprPtr& value) {
    const auto same = std::ranges::find_if(values_, [&](const ExprPtr& other) {
      return other != nullptr && same_expr(*other, *value);
    });
    if (same != values_.end()) {
      return same - values_.begin();
    }
    types_.push_back(value->type);
    values_.push_back(value);
    return values_.size() - 1;
  }

  size_t add_bound() {
    types_.emplace_back(TypeId::BigInt);
    values_.emplace_back();
    return values_.size() - 1;
  }

  const std::vector<Type>& types() const { return types_; }

 private:
  std::vector<ExprPtr>& values_;
  std::vector<Type> types_;
};

SideCode::Keeps keeps_of(const plan::Side& side) {
  if (side.keeps != plan::Keeps::All) {
    return side.keeps == plan::Keeps::Latest ? SideCode::Keeps::Latest : SideCode::Keeps::Versions;
  }
  const bool only_asks =
      (side.kind == JoinKind::Semi || side.kind == JoinKind::Anti) && side.residuals.empty();
  return side.feed == Feed::Table && only_asks ? SideCode::Keeps::Any : SideCode::Keeps::All;
}

bool is_small_integer(const Type& type) {
  const Storage storage = type.storage();
  return storage >= Storage::Int8 && storage <= Storage::Int64;
}

std::vector<size_t> deciding_columns(const plan::Side& side) {
  plan::ColumnMap reads;
  for (const plan::Step& step : side.pipeline.steps) {
    plan::add_reads(std::get<plan::Filter>(step).conjunct.expr, reads);
  }
  for (const plan::Comparison& key : side.keys) {
    plan::add_reads(key.build, reads);
  }
  std::vector<size_t> columns;
  for (size_t column = 0; column < side.pipeline.columns.size(); ++column) {
    if (reads.contains(side.pipeline.columns[column])) {
      columns.push_back(column);
    }
  }
  return columns;
}

void add_stream_fields(const bound::Relation& stream, const plan::Side& side, SideLayout& layout,
                       Fields& fields) {
  SideCode& code = layout.code;
  const bool changes = side.feed != Feed::TwoWay && side.keeps != plan::Keeps::Versions;
  code.has_primary_key = changes && !stream.primary_key.empty() &&
                         std::ranges::all_of(stream.primary_key, [&](size_t column) {
                           return side.pipeline.wanted[column];
                         });
  code.keys_are_unique = side.keys_are_primary_key;

  std::vector<size_t> identity;
  for (const size_t column : code.pipeline.columns) {
    const Field& declared = stream.columns[column];
    code.column_fields.push_back(
        fields.add(make_column(side.pipeline.columns[column], declared.type, declared.name)));
    if (code.has_primary_key ? std::ranges::contains(stream.primary_key, column)
                             : column != side.snapshot.on_time) {
      identity.push_back(code.column_fields.back());
    }
  }
  code.deciding_columns = deciding_columns(side);
  if (changes && !code.keys_are_unique) {
    layout.identity_fields = std::move(identity);
  }
}

runtime::RowExtras extras_of(const plan::Side& side, const SideCode& code) {
  const bool is_linked =
      side.feed != Feed::Table && code.keeps == SideCode::Keeps::All && !code.keys_are_unique;
  return {.link = is_linked || code.order || code.bounds,
          .previous = is_linked,
          .twin = is_linked && !code.has_primary_key && side.feed != Feed::TwoWay,
          .touched = side.snapshot.state_ttl.has_value()};
}

}  // namespace

SideLayout lay_out(const bound::Query& query, const plan::Side& side) {
  SideLayout layout;
  Fields fields(layout);
  SideCode& code = layout.code;
  code.alias = side.alias;
  code.keeps = keeps_of(side);
  for (size_t column = 0; column < side.pipeline.wanted.size(); ++column) {
    if (side.pipeline.wanted[column]) {
      code.pipeline.columns.push_back(column);
    }
  }

  if (side.feed == Feed::Table) {
    code.keys_are_unique = side.keys_cover_primary_key;
    if (code.keeps == SideCode::Keeps::All &&
        std::ranges::all_of(side.residuals, &plan::Conjunct::stands_for_filter)) {
      code.max_rows_for_key = query.settings.max_fan_out;
    }
  } else {
    add_stream_fields(query.relations[side.pipeline.relation], side, layout, fields);
  }
  for (const plan::Comparison& key : side.keys) {
    code.key_fields.push_back(fields.add(key.build));
    code.key_names.push_back(to_sql(*key.build));
  }
  code.has_integer_key = side.keys.size() == 1 && side.keys[0].op == CompareOp::Equal &&
                         is_small_integer(side.keys[0].build->type);
  if (side.asof) {
    const CompareOp op = side.asof->op;
    code.order = {.time_field = fields.add(side.asof->build),
                  .forward = !plan::is_greater(op),
                  .strict = op == CompareOp::Less || op == CompareOp::Greater};
  }
  for (const plan::Stored& stored : side.stored) {
    layout.field_of_stored[stored.column] = fields.add(stored.value);
  }
  if (side.range) {
    code.bounds = {fields.add_bound(), fields.add_bound(),
                   same_expr(*side.range->low.probe, *side.range->high.probe)};
  }
  code.layout = runtime::RowLayout(fields.types(), extras_of(side, code));
  return layout;
}

}  // namespace tenon::codegen
