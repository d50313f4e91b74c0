#include "driver/fingerprint.h"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "binder/tree.h"
#include "common/text/zone.h"
#include "driver/meaning.h"

namespace tenon::driver {
namespace {

template <typename T>
std::string setting(std::string_view name, const std::optional<T>& value) {
  return value ? fmt::format(" {}={}", name, *value) : "";
}

class Describer {
 public:
  explicit Describer(const bound::Query& query) : query_(query) {}

  runtime::Traits describe() {
    const bound::Settings& settings = query_.settings;
    add_select(query_.select, "");
    add_setting("state_ttl", settings.state_ttl);
    add_setting("keep_versions", settings.keep_versions);
    if (settings.zone != nullptr) {
      parts_["the setting TimeZone"] = settings.zone->name();
    }
    return std::move(parts_);
  }

 private:
  template <typename T>
  void add_setting(const std::string& name, const std::optional<T>& value) {
    if (value) {
      parts_["the setting " + name] = std::to_string(*value);
    }
  }

  void add(const std::string& name, std::string text) {
    std::string unique = name;
    for (int repeat = 2; parts_.contains(unique); ++repeat) {
      unique = fmt::format("{} ({})", name, repeat);
    }
    parts_[unique] = std::move(text);
  }

  void add_select(const bound::Select& select, const std::string& owner) {
    std::vector<std::string> outputs;
    outputs.reserve(select.outputs.size());
    for (const bound::Output& output : select.outputs) {
      outputs.push_back(fmt::format("{} AS {} {}", to_sql(*output.value), output.name,
                                    output.value->type.name()));
    }
    add("the select list" + owner, fmt::format("{}", fmt::join(outputs, ", ")));
    add("the order of FROM" + owner, add_from(*select.from));
    if (select.where != nullptr) {
      add("WHERE" + owner, to_sql(*select.where));
    }
    if (!select.order.empty()) {
      add("ORDER BY" + owner, to_sql(select.order));
    }
    if (select.is_limited()) {
      add("LIMIT" + owner,
          fmt::format("offset={}{}", select.offset, setting("limit", select.limit)));
    }
  }

  /// Gives the aliases in their order.
  std::string add_from(const bound::From& from) {
    if (const auto* subquery = std::get_if<bound::Subquery>(&from.node)) {
      add_select(*subquery->select, " of " + from.alias);
    } else if (const auto* scan = std::get_if<bound::Scan>(&from.node)) {
      add("the relation " + from.alias, describe_scan(*scan));
    } else if (const auto* unnest = std::get_if<bound::Unnest>(&from.node)) {
      add("UNNEST", to_sql(*unnest));
    } else if (!std::holds_alternative<bound::Join>(from.node)) {
      return add_summary(from);
    } else {
      constexpr std::array kKinds{"INNER", "LEFT", "SEMI", "ANTI", "RIGHT", "FULL"};
      constexpr std::array kForms{"", " ASOF", " LATEST", ""};
      const auto& join = std::get<bound::Join>(from.node);
      const std::string left = add_from(*join.left);
      const std::string right = add_from(*join.right);
      add("the join with " + right, fmt::format("{}{} ON {}", kKinds[std::to_underlying(join.kind)],
                                                kForms[std::to_underlying(join.form)],
                                                join.on == nullptr ? "true" : to_sql(*join.on)));
      return fmt::format("({}, {})", left, right);
    }
    return from.alias;
  }

  /// For a Group, an Over or a Union.
  std::string add_summary(const bound::From& from) {
    if (const auto* all = std::get_if<bound::Union>(&from.node)) {
      std::ranges::for_each(all->branches, [this](const bound::SelectPtr& branch) {
        add_select(*branch, " of a UNION");
      });
      return "UNION";
    }
    std::vector<std::string> parts;
    const auto* group = std::get_if<bound::Group>(&from.node);
    const auto* over = std::get_if<bound::Over>(&from.node);
    if (group != nullptr) {
      std::ranges::transform(group->keys, std::back_inserter(parts),
                             [](const auto& key) { return to_sql(*key.value); });
      std::ranges::transform(group->aggregates, std::back_inserter(parts),
                             [](const auto& each) { return to_sql(each.call); });
    } else {
      std::ranges::transform(over->calls, std::back_inserter(parts),
                             [](const auto& call) { return to_sql(call); });
    }
    add(group != nullptr ? "GROUP BY" : "the window functions",
        fmt::to_string(fmt::join(parts, ", ")));
    if (const ExprPtr& where = group != nullptr ? group->where : over->where) {
      add("the WHERE of a summary", to_sql(*where));
    }
    return add_from(group != nullptr ? *group->input : *over->input);
  }

  std::string describe_scan(const bound::Scan& scan) const {
    const bound::Relation& relation = query_.relations[scan.relation];
    const auto name_of = [&](size_t column) { return relation.columns[column].name; };
    std::vector<std::string> items;
    items.reserve(relation.columns.size());
    for (const Field& column : relation.columns) {
      items.push_back(column.name + " " + column.type.name());
    }
    for (const size_t column : relation.primary_key) {
      items.push_back("PRIMARY KEY " + name_of(column));
    }
    if (relation.watermark) {
      items.push_back(fmt::format("WATERMARK {} delay={}", name_of(relation.watermark->column),
                                  relation.watermark->delay));
    }
    if (std::string metadata = metadata_text(relation); !metadata.empty()) {
      items.push_back(std::move(metadata));
    }
    std::string text = fmt::format("{} {} ({})", relation.is_stream ? "STREAM" : "TABLE",
                                   relation.name, fmt::join(items, ", "));
    if (scan.history_only) {
      text += " HISTORY";
    }
    if (scan.snapshot) {
      text += " SNAPSHOT" + setting("on_time", scan.snapshot->on_time.transform(name_of)) +
              setting("state_ttl", scan.snapshot->state_ttl);
    }
    return text;
  }

  const bound::Query& query_;
  runtime::Traits parts_;
};

}  // namespace

runtime::Traits fingerprint_of(const bound::Query& query) {
  return Describer(query).describe();
}

}  // namespace tenon::driver
