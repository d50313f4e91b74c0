#include "binder/resolve/stars.h"

#include <set>
#include <unordered_map>

#include <fmt/ranges.h>

#include "binder/resolve/errors.h"
#include "binder/resolve/references.h"
#include "binder/typing.h"
#include "common/limits.h"
#include "common/names.h"
#include "common/nested_type.h"

namespace tenon::resolve {
namespace {

/// The entries of EXCLUDE, REPLACE or RENAME, by the columns that they name.
class Modifiers {
 public:
  void add(ast::Path column) {
    by_name_.emplace(lower_ascii(column.parts.back()), entries_.size());
    entries_.push_back({std::move(column)});
  }

  /// The index of an entry that names this column. `owner` is null for a field of a STRUCT.
  std::optional<size_t> match(const Binding* owner, std::string_view name) {
    std::optional<size_t> found;
    const auto [first, last] = by_name_.equal_range(lower_ascii(name));
    for (auto entry = first; entry != last; ++entry) {
      const std::span<const std::string> parts = entries_[entry->second].column.parts;
      if (parts.size() == 1 ||
          (owner != nullptr && owner->answers_to(parts.first(parts.size() - 1)))) {
        entries_[entry->second].matched = true;
        found = entry->second;
      }
    }
    return found;
  }

  void check_all_matched(std::string_view clause, const Scope& scope) const {
    for (const auto& [column, matched] : entries_) {
      if (!matched) {
        fail_with_hint(column.span, suggest_name(column.parts.back(), scope.column_names()),
                       "column \"{}\" of {} is not among those of the star",
                       fmt::join(column.parts, "."), clause);
      }
    }
  }

 private:
  struct Entry {
    ast::Path column;
    bool matched = false;
  };

  std::vector<Entry> entries_;
  std::unordered_multimap<std::string, size_t> by_name_;
};

class StarExpander {
 public:
  StarExpander(const ast::Star& star, const Scope& scope, Budget& budget,
               std::vector<ListItem>& items)
      : star_(star), scope_(scope), budget_(budget), items_(items) {
    for (const auto& column : star.exclude) {
      exclude_.add(column);
    }
    for (const auto& replacement : star.replace) {
      replace_.add({{replacement.column.text}, replacement.column.span});
    }
    for (const auto& renaming : star.rename) {
      rename_.add(renaming.column);
    }
  }

  void expand() {
    const ast::Path& qualifier = star_.qualifier;
    if (qualifier.parts.empty()) {
      add_all();
    } else if (const Binding* relation = scope_.find_relation(qualifier.parts, qualifier.span)) {
      add_relation(*relation);
    } else {
      add_fields();
    }
    exclude_.check_all_matched("EXCLUDE", scope_);
    replace_.check_all_matched("REPLACE", scope_);
  }

 private:
  /// A merged column stands at the first of its places that is not excluded.
  void add_all() {
    if (scope_.bindings().empty()) {
      fail(star_.span, "* needs a FROM clause");
    }
    std::set<std::pair<const Binding*, size_t>> merged_so_far;
    for (const auto& binding : scope_.bindings()) {
      for (ColumnRef column{binding.get()}; column.index < binding->columns().size();
           ++column.index) {
        if (is_left_out(column.binding, column.name())) {
          continue;
        }
        const ColumnRef merged = scope_.merged_into(column);
        if (!merged || merged_so_far.emplace(merged.binding, merged.index).second) {
          const ColumnRef source = merged ? merged : column;
          scope_.check_distinct(source, star_.span);
          add(column.binding, {source.name(), source.value(star_.span)});
        }
      }
    }
  }

  void add_relation(const Binding& relation) {
    for (ColumnRef column{&relation}; column.index < relation.columns().size(); ++column.index) {
      if (!is_left_out(&relation, column.name())) {
        add(&relation, {column.name(), column.value(star_.span)});
      }
    }
  }

  void add_fields() {
    const auto& [path, span] = star_.qualifier;
    if (path.size() == 1 && !scope_.has_column(path[0])) {
      fail_with_hint(span, suggest_name(path[0], scope_.relation_names()),
                     "there is no table \"{}\" in FROM", path[0]);
    }
    const ExprPtr whole = resolve_path(path, span, {&scope_}).value;
    if (!whole->type.nested || whole->type.nested->kind != NestedType::Kind::Struct) {
      fail(span, "\"{}\" is neither a table nor a STRUCT", path.back());
    }
    for (const Field& field : whole->type.nested->children) {
      if (!is_left_out(nullptr, field.name)) {
        add(nullptr, {field.name, make_struct_field(whole, field.name, star_.span)});
      }
    }
  }

  /// REPLACE takes the place of the first column of its name, and drops the others.
  bool is_left_out(const Binding* owner, std::string_view name) {
    return exclude_.match(owner, name) || replaced_.contains(lower_ascii(name));
  }

  void add(const Binding* owner, bound::Output column) {
    if (items_.size() >= limits::kColumns) {
      frontend::fail_columns(star_.span);
    }
    budget_.keep(*column.value, star_.span);
    ListItem& item = items_.emplace_back();
    if (const auto index = replace_.match(owner, column.name)) {
      replaced_.insert(lower_ascii(column.name));
      item.written = star_.replace[*index].value.get();
      item.alias = star_.replace[*index].column.text;
    } else if (const auto index = rename_.match(owner, column.name)) {
      item.alias = star_.rename[*index].name.text;
    }
    item.column = std::move(column);
  }

  const ast::Star& star_;
  const Scope& scope_;
  Budget& budget_;
  std::vector<ListItem>& items_;
  Modifiers exclude_;
  Modifiers replace_;
  Modifiers rename_;
  std::set<std::string> replaced_;
};

}  // namespace

void expand_star(const ast::Star& star, const Scope& scope, Budget& budget,
                 std::vector<ListItem>& items) {
  StarExpander(star, scope, budget, items).expand();
}

}  // namespace tenon::resolve
