#include "codegen/operators/side_layout.h"

#include <algorithm>

#include <fmt/format.h>

#include "binder/expr_facts.h"
#include "binder/structure.h"
#include "binder/typing.h"
#include "planner/conjuncts.h"
#include "planner/lookup.h"

namespace tenon::codegen {
namespace {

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
  return !side.stream && side.index.only_asked ? SideCode::Keeps::Any : SideCode::Keeps::All;
}

bool is_small_integer(const Type& type) {
  const Storage storage = type.storage();
  return storage >= Storage::Int8 && storage <= Storage::Int64;
}

std::vector<size_t> deciding_columns(const plan::Pipeline& pipeline, const plan::Side& side) {
  ColumnMap reads;
  for (const plan::Step& step : pipeline.steps) {
    add_reads(std::get<plan::Filter>(step).conjunct.expr, reads);
  }
  for (const plan::Index::Key& key : side.index.keys) {
    add_reads(key.value, reads);
  }
  std::vector<size_t> columns;
  for (size_t column = 0; column < pipeline.source.columns.size(); ++column) {
    if (reads.contains(pipeline.source.columns[column])) {
      columns.push_back(column);
    }
  }
  return columns;
}

void add_stream_fields(const bound::Relation& stream, const plan::Pipeline& pipeline,
                       const plan::Side& side, SideLayout& layout, Fields& fields) {
  SideCode& code = layout.code;
  const bool changes = plan::takes_changes(side);
  code.has_primary_key = changes && !stream.primary_key.empty() &&
                         std::ranges::all_of(stream.primary_key, [&](size_t column) {
                           return pipeline.source.wanted[column];
                         });
  code.keys_are_unique = side.index.is_primary_key;

  const auto field_of = [&](size_t column) {
    const Field& declared = stream.columns[column];
    return fields.add(make_column(pipeline.source.columns[column], declared.type, declared.name));
  };
  // Entries in a store then stay as they are when a column moves.
  std::vector<size_t> by_name = code.pipeline.columns;
  std::ranges::sort(by_name, {}, [&](size_t column) { return stream.columns[column].name; });
  std::vector<size_t> identity;
  for (const size_t column : by_name) {
    const size_t field = field_of(column);
    if (code.has_primary_key ? std::ranges::contains(stream.primary_key, column)
                             : column != side.stream->snapshot.on_time) {
      identity.push_back(field);
    }
  }
  std::ranges::transform(code.pipeline.columns, std::back_inserter(code.column_fields), field_of);
  code.deciding_columns = deciding_columns(pipeline, side);
  if (changes && !code.keys_are_unique) {
    code.identity_fields = std::move(identity);
  }
}

runtime::RowExtras extras_of(const plan::Side& side, const SideCode& code) {
  const bool is_linked =
      side.is_changing() && code.keeps == SideCode::Keeps::All && !code.keys_are_unique;
  return {.link = is_linked || code.order || code.bounds || code.network_field,
          .previous = is_linked,
          .twin = is_linked && !code.has_primary_key && plan::takes_changes(side),
          .touched = plan::has_ttl(side)};
}

void add_key_fields(const plan::Index& index, SideCode& code, Fields& fields) {
  for (const plan::Index::Key& key : index.keys) {
    code.key_fields.push_back(fields.add(key.value));
    code.key_names.push_back(to_sql(*key.value));
  }
  code.has_integer_key = index.keys.size() == 1 && !index.keys[0].null_matches &&
                         is_small_integer(index.keys[0].value->type);
  if (index.order) {
    const CompareOp op = index.order->op;
    code.order = {.time_field = fields.add(index.order->time),
                  .forward = !plan::is_greater(op),
                  .strict = op == CompareOp::Less || op == CompareOp::Greater};
  }
}

std::vector<std::string> field_names_of(const bound::Query& query, const plan::Source& source,
                                        const plan::Index& index,
                                        const std::vector<ExprPtr>& values) {
  const Schema& columns = query.relations[source.relation].columns;
  const ColumnNamer name_of = [&](const Expr& column) {
    const size_t place = std::ranges::find(source.columns, column.column) - source.columns.begin();
    // Only a table's side can read the columns of another.
    return place < columns.size() ? structure_of(columns[place].name) : column.label;
  };
  std::vector<std::string> names;
  for (const ExprPtr& value : values) {
    if (value != nullptr) {
      names.push_back(structure_of(*value, name_of));
    }
  }
  if (index.bounds) {
    for (const plan::Index::Bound& bound : {index.bounds->low, index.bounds->high}) {
      names.push_back(fmt::format("BOUND({}, strict={}, open={})",
                                  structure_of(*bound.value, name_of), bound.strict,
                                  bound.may_be_open));
    }
  }
  return names;
}

}  // namespace

SideLayout lay_out(const bound::Query& query, const plan::Plan& plan, size_t number) {
  const plan::Side& side = plan.sides[number];
  const plan::Pipeline& pipeline = plan::pipeline_of(plan, number);
  SideLayout layout;
  Fields fields(layout);
  SideCode& code = layout.code;
  code.alias = side.alias;
  code.keeps = keeps_of(side);
  code.is_on_disk = side.is_on_disk;
  code.pipeline.columns = plan::wanted_columns(pipeline.source);
  code.max_rows_for_key = side.index.max_rows_for_key;

  if (side.stream) {
    add_stream_fields(query.relations[pipeline.source.relation], pipeline, side, layout, fields);
  } else {
    code.keys_are_unique = side.index.covers_primary_key;
  }
  add_key_fields(side.index, code, fields);
  for (const plan::Stored& stored : side.stored) {
    layout.field_of_stored[stored.column] = fields.add(stored.value);
  }
  if (side.index.network) {
    code.network_field = fields.add(side.index.network);
  }
  if (side.index.bounds) {
    code.bounds = {fields.add_bound(), fields.add_bound(), side.index.bounds->one_point};
  }
  code.field_names = field_names_of(query, pipeline.source, side.index, layout.values);
  code.layout = runtime::RowLayout(fields.types(), extras_of(side, code));
  return layout;
}

}  // namespace tenon::codegen
