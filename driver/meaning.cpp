#include "driver/meaning.h"

#include <array>
#include <deque>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/structure.h"
#include "binder/tree.h"
#include "binder/typing.h"
#include "common/metadata_options.h"
#include "common/names.h"
#include "common/text/zone.h"

namespace tenon::driver {
namespace {

/// Numbers the parts of a query in the order in which it meets them, and names a column only once
/// something reads it.
class MeaningWriter {
 public:
  explicit MeaningWriter(const bound::Query& query) : query_(query) {}

  runtime::Traits write() {
    const bound::Select& select = query_.select;
    traits_["FROM"] = rows_of(select, "");
    std::vector<std::string> outputs;
    outputs.reserve(select.outputs.size());
    for (const bound::Output& output : select.outputs) {
      outputs.push_back(fmt::format("{} AS {}", text_of(output.value), structure_of(output.name)));
    }
    traits_["the select list"] = fmt::to_string(fmt::join(outputs, ", "));
    // A definition may read further columns.
    for (; !undefined_.empty(); undefined_.pop_front()) {
      traits_["the value " + undefined_.front().first] = text_of(undefined_.front().second);
    }
    write_settings();
    return std::move(traits_);
  }

 private:
  /// Where a column comes from: a relation's `field`, or a subquery's `value`.
  struct Origin {
    std::string owner;
    const Field* field = nullptr;
    ExprPtr value;
  };

  void write_settings() {
    const bound::Settings& settings = query_.settings;
    if (settings.state_ttl) {
      traits_["the setting state_ttl"] = std::to_string(*settings.state_ttl);
    }
    if (settings.keep_versions) {
      traits_["the setting keep_versions"] = std::to_string(*settings.keep_versions);
    }
    if (settings.zone != nullptr) {
      traits_["the setting TimeZone"] = settings.zone->name();
    }
  }

  /// `r`, and then `r#2`.
  std::string numbered(const std::string& name) {
    const int count = ++counts_[name];
    return count == 1 ? name : fmt::format("{}#{}", name, count);
  }

  std::string name_of(ColumnId column) {
    while (!names_.contains(column) && origins_.at(column).value &&
           origins_.at(column).value->kind == ExprKind::Column) {
      column = origins_.at(column).value->column;
    }
    if (names_.contains(column)) {
      return names_.at(column);
    }
    const Origin& origin = origins_.at(column);
    if (origin.field == nullptr) {
      undefined_.emplace_back(numbered(origin.owner + ".value"), origin.value);
      return names_[column] = undefined_.back().first;
    }
    const std::string name = origin.owner + '.' + structure_of(origin.field->name);
    traits_["the type of " + name] = origin.field->type.name();
    return names_[column] = name;
  }

  std::string text_of(const ExprPtr& expr) {
    return structure_of(*expr, [this](const Expr& column) { return name_of(column.column); });
  }

  /// A column that is shown as the structure of `expr`.
  ExprPtr stand_in(const ExprPtr& expr) { return make_column(0, expr->type, text_of(expr)); }

  std::string text_of(std::vector<bound::OrderKey> order) {
    for (bound::OrderKey& key : order) {
      key.value = stand_in(key.value);
    }
    return to_sql(order);
  }

  template <typename Call>
  std::string call_text(Call call) {
    map_exprs(call, [this](const ExprPtr& expr) {
      return expr->kind == ExprKind::Constant ? expr : stand_in(expr);
    });
    return to_sql(call);
  }

  void add_condition(const std::string& name, const ExprPtr& condition) {
    if (condition != nullptr) {
      traits_[name] = text_of(condition);
    }
  }

  void define(const ExprPtr& result, const std::string& owner, std::string definition) {
    const std::string name = numbered(owner + ".value");
    traits_["the value " + name] = std::move(definition);
    names_[result->column] = name;
  }

  /// All of a select but its list. Gives what stands in its FROM.
  std::string rows_of(const bound::Select& select, const std::string& suffix) {
    std::string from = add(*select.from);
    add_condition("WHERE" + suffix, select.where);
    if (!select.order.empty()) {
      traits_["ORDER BY" + suffix] = text_of(select.order);
    }
    if (select.is_limited()) {
      traits_["LIMIT" + suffix] = fmt::format(
          "{} OFFSET {}", select.limit ? std::to_string(*select.limit) : "ALL", select.offset);
    }
    return from;
  }

  std::string add(const bound::From& from) {
    return std::visit([this](const auto& node) { return add_node(node); }, from.node);
  }

  [[gnu::noinline]] std::string add_node(const bound::Scan& scan) {
    const bound::Relation& relation = query_.relations[scan.relation];
    // A list of VALUES is named after its alias.
    const bool has_name = relation.is_stream || relation.rows.empty();
    const std::string name = numbered(has_name ? structure_of(relation.name) : "VALUES");
    for (size_t column = 0; column < scan.columns.size(); ++column) {
      origins_[scan.columns[column]] = {name, &relation.columns[column], nullptr};
    }
    std::string text = relation.is_stream ? "a stream" : "a table";
    if (!relation.primary_key.empty()) {
      text += fmt::format(" with the key ({})", primary_key_text(relation));
    }
    if (const auto& watermark = relation.watermark) {
      text += fmt::format(" with a watermark {} microseconds behind {}", watermark->delay,
                          column_text(relation.columns[watermark->column]));
    }
    if (const std::string metadata = metadata_text(relation); !metadata.empty()) {
      text += " with " + metadata;
    }
    text += scan.history_only ? " up to the end of its history" : "";
    if (const auto& snapshot = scan.snapshot) {
      text += fmt::format(" as a SNAPSHOT (on_time={}, state_ttl={})",
                          snapshot->on_time.has_value(), snapshot->state_ttl.value_or(0));
    }
    traits_["the relation " + name] = text;
    return name;
  }

  [[gnu::noinline]] std::string add_node(const bound::Subquery& subquery) {
    const std::string name = numbered("subquery");
    const std::string from = rows_of(*subquery.select, " of " + name);
    for (size_t column = 0; column < subquery.columns.size(); ++column) {
      origins_[subquery.columns[column]] = {name, nullptr, subquery.select->outputs[column].value};
    }
    return fmt::format("{}({})", name, from);
  }

  [[gnu::noinline]] std::string add_node(const bound::Join& join) {
    constexpr std::array kKinds{"INNER", "LEFT", "SEMI", "ANTI", "RIGHT", "FULL"};
    constexpr std::array kForms{"", " ASOF", " LATEST", ""};
    constexpr std::array kPicks{"", " ANY", " FIRST", " ONLY"};
    const std::string left = add(*join.left);
    const std::string right = add(*join.right);
    traits_["the join with " + right] = fmt::format(
        "{}{}{} ON {}{}{}", kKinds[std::to_underlying(join.kind)],
        kForms[std::to_underlying(join.form)], kPicks[std::to_underlying(join.pick)],
        join.on ? text_of(join.on) : "true", join.order.empty() ? "" : " BY ", text_of(join.order));
    return fmt::format("({}, {})", left, right);
  }

  [[gnu::noinline]] std::string add_node(const bound::Group& group) {
    const std::string name = numbered("grouping");
    const std::string from = add(*group.input);
    add_condition("WHERE of " + name, group.where);
    std::vector<std::string> keys;
    for (const auto& [result, value] : group.keys) {
      keys.push_back(text_of(value));
      if (!origins_.contains(result->column)) {
        origins_[result->column] = {name, nullptr, value};
      }
    }
    traits_["the keys of " + name] = fmt::format("({})", fmt::join(keys, ", "));
    for (const auto& [result, call] : group.aggregates) {
      define(result, name, call_text(call));
    }
    return fmt::format("{}({})", name, from);
  }

  [[gnu::noinline]] std::string add_node(const bound::Over& over) {
    const std::string name = numbered("over");
    const std::string from = add(*over.input);
    add_condition("WHERE of " + name, over.where);
    for (const bound::WindowCall& call : over.calls) {
      define(call.result, name, call_text(call));
    }
    return fmt::format("{}({})", name, from);
  }

  [[gnu::noinline]] std::string add_node(const bound::Union& all) {
    const std::string name = numbered("union");
    std::vector<std::string> branches;
    std::vector<std::string> values(all.columns.size());
    for (const bound::SelectPtr& branch : all.branches) {
      branches.push_back(rows_of(*branch, " of " + numbered(name + ".branch")));
      for (size_t column = 0; column < values.size(); ++column) {
        values[column] +=
            (values[column].empty() ? "" : ", ") + text_of(branch->outputs[column].value);
      }
    }
    for (size_t column = 0; column < values.size(); ++column) {
      define(all.columns[column], name, values[column]);
    }
    return fmt::format("{}({})", name, fmt::join(branches, ", "));
  }

  [[gnu::noinline]] std::string add_node(const bound::Unnest& unnest) {
    const std::string name = numbered("unnest");
    for (size_t column = 0; column < unnest.columns.size(); ++column) {
      define(unnest.columns[column], name,
             column < unnest.lists.size() ? text_of(unnest.lists[column]) : "its place");
    }
    return name;
  }

  const bound::Query& query_;
  runtime::Traits traits_;
  std::map<std::string, int> counts_;
  std::map<ColumnId, Origin> origins_;
  std::map<ColumnId, std::string> names_;
  /// The values that have a name, and are yet to be written.
  std::deque<std::pair<std::string, ExprPtr>> undefined_;
};

}  // namespace

runtime::Traits meaning_of(const bound::Query& query) {
  return MeaningWriter(query).write();
}

std::string column_text(const Field& column) {
  return structure_of(column.name) + ' ' + column.type.name();
}

std::string metadata_text(const bound::Relation& relation) {
  std::vector<std::string> parts;
  for (const std::string_view name : kMetadataOptions) {
    if (const auto option = relation.options.find(name); option != relation.options.end()) {
      parts.push_back(fmt::format("{} {}", name, structure_of(lower_ascii(option->second))));
    }
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string primary_key_text(const bound::Relation& relation) {
  std::set<std::string> names;
  for (const size_t column : relation.primary_key) {
    names.insert(structure_of(relation.columns[column].name));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace tenon::driver
