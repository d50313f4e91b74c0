#include "binder/resolve/references.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/ranges.h>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/typing.h"
#include "common/names.h"

namespace tenon::resolve {
namespace {

using Path = std::span<const std::string>;
using Found = std::optional<bound::Output>;

bound::Output with_fields(bound::Output column, Path fields, Span span) {
  for (const std::string& field : fields) {
    column = {field, make_struct_field(std::move(column.value), field, span)};
  }
  return column;
}

Found find_in(const Scope& scope, Path path, Span span) {
  constexpr size_t kLongestQualifier = 3;
  for (size_t skip = std::min(path.size() - 1, kLongestQualifier) + 1; skip-- > 0;) {
    const ColumnRef column =
        skip == 0 ? scope.find(path[0], span) : scope.find(path.first(skip), path[skip], span);
    if (column) {
      return with_fields({column.name(), column.value(span)}, path.subspan(skip + 1), span);
    }
  }
  return std::nullopt;
}

Found find_in(const SelectAliases& aliases, Path path, Span span) {
  if (path.size() == 2 && same_name(path[0], "alias")) {
    path = path.subspan(1);
  }
  const auto item = aliases.items.find(lower_ascii(path[0]));
  if (item == aliases.items.end()) {
    return std::nullopt;
  }
  if (item->second >= aliases.values.size()) {
    fail(span, "column \"{}\" is used before the select list defines it", path[0]);
  }
  return with_fields({path[0], aliases.values[item->second]}, path.subspan(1), span);
}

Found find_in(const OuterScope* outer, Path path, Span span) {
  for (bool readable = true; outer != nullptr; outer = outer->next) {
    readable = readable && !outer->is_sealed;
    Found found = outer->scope != nullptr ? find_in(*outer->scope, path, span) : std::nullopt;
    if (!found && outer->aliases != nullptr) {
      found = find_in(*outer->aliases, path, span);
    }
    if (!found) {
      continue;
    }
    if (!readable) {
      refuse("a column of an outer query in VALUES", span, "write SELECT in place of VALUES");
    }
    if (outer->was_read != nullptr) {
      *outer->was_read = true;
    }
    return found;
  }
  return std::nullopt;
}

Found find_in(const LambdaScope* lambda, Path path, Span span) {
  for (; lambda != nullptr; lambda = lambda->next) {
    for (const auto& [name, value] : lambda->parameters) {
      if (same_name(name, path[0])) {
        return with_fields({name, presented(value)}, path.subspan(1), span);
      }
    }
  }
  return std::nullopt;
}

/// `current_date` and the like are calls without parentheses.
Found find_clock(Path path, Span span) {
  using Pair = std::pair<std::string_view, std::string_view>;
  static constexpr std::array<Pair, 4> kFunctions = {
      {{"current_date", "current_date"},
       {"current_timestamp", "now"},
       {"localtime", "current_localtime"},
       {"localtimestamp", "current_localtimestamp"}}};
  const auto* found = std::ranges::find(kFunctions, lower_ascii(path[0]), &Pair::first);
  return path.size() == 1 && found != kFunctions.end()
             ? Found({path[0], make_call(found->second, {}, span)})
             : std::nullopt;
}

bool gives_way_to_alias(const bound::Output& column, const Names& names) {
  return names.keys != nullptr &&
         std::ranges::none_of(*names.keys, [&](const bound::Group::Key& key) {
           return same_expr(*key.value, *column.value);
         });
}

/// Refuses the names that are no column, but mean something to DuckDB.
void refuse_special_name(Path path, Span span, const Scope& scope) {
  static constexpr std::array<std::string_view, 8> kSpecial = {
      "current_catalog", "current_role", "current_schema", "current_time",
      "current_user",    "session_user", "user",           "rowid"};
  const std::string last = lower_ascii(path.back());
  if (path.size() == 1 ? std::ranges::contains(kSpecial, last) : last == "rowid") {
    refuse(last, span);
  }
  if (scope.find_relation(path, span) != nullptr) {
    refuse(fmt::format("the whole row of \"{}\" as a STRUCT", path.back()), span,
           fmt::format("name one of its columns, or write {}.*", path.back()));
  }
}

[[noreturn]] void fail_unknown_column(Path path, Span span, const Scope& scope) {
  refuse_special_name(path, span, scope);
  if (path.size() == 1) {
    fail_with_hint(span, suggest_name(path[0], scope.column_names()),
                   "column \"{}\" does not exist", path[0]);
  }
  for (size_t skip = path.size() - 1; skip > 0; --skip) {
    if (const Binding* relation = scope.find_relation(path.first(skip), span)) {
      std::vector<std::string> candidates;
      for (const Field& column : relation->columns()) {
        candidates.push_back(column.name);
      }
      fail_with_hint(span, suggest_name(path[skip], candidates),
                     "table \"{}\" has no column \"{}\"", relation->alias(), path[skip]);
    }
  }
  const std::vector<std::string> relations = scope.relation_names();
  std::string hint = suggest_name(path[path.size() - 2], relations);
  if (hint.empty() && !relations.empty()) {
    hint = fmt::format("the tables that can be named here are {}", fmt::join(relations, ", "));
  }
  fail_with_hint(span, hint, "there is no table \"{}\" here, to take column \"{}\" from",
                 fmt::join(path.first(path.size() - 1), "."), path.back());
}

bound::Output resolve_position(const ast::Expr& reference, const Scope& scope) {
  const std::string& digits = reference.text;
  size_t position = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), position).ptr ==
      digits.data() + digits.size()) {
    for (const auto& binding : scope.bindings()) {
      if (position >= 1 && position <= binding->columns().size()) {
        const ColumnRef column{binding.get(), position - 1};
        return {column.name(), column.value(reference.span)};
      }
      position -= std::min(position, binding->columns().size());
    }
  }
  fail(reference.span, "FROM has no column #{}", digits);
}

}  // namespace

bound::Output resolve_reference(const ast::Expr& reference, const Names& names) {
  if (reference.kind == ast::ExprKind::Positional) {
    return resolve_position(reference, names.scope != nullptr ? *names.scope : Scope());
  }
  return resolve_path(reference.path, reference.span, names);
}

bound::Output resolve_path(Path path, Span span, const Names& names) {
  if (Found parameter = find_in(names.lambda, path, span)) {
    return std::move(*parameter);
  }
  Found found = names.scope != nullptr ? find_in(*names.scope, path, span) : std::nullopt;
  if (names.aliases != nullptr && (!found || gives_way_to_alias(*found, names))) {
    found = find_in(*names.aliases, path, span).or_else([&] { return found; });
  }
  if (!found) {
    found = find_in(names.outer, path, span).or_else([&] { return find_clock(path, span); });
  }
  if (!found) {
    fail_unknown_column(path, span, names.scope != nullptr ? *names.scope : Scope());
  }
  return std::move(*found);
}

}  // namespace tenon::resolve
