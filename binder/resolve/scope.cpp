#include "binder/resolve/scope.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/typing.h"
#include "common/names.h"

namespace tenon::resolve {
namespace {

std::string qualified_name(const Binding& binding) {
  const bool plain = binding.schema().empty() || binding.schema() == "main";
  return plain ? binding.alias() : binding.schema() + '.' + binding.alias();
}

[[noreturn]] void fail_ambiguous(ColumnRef first, ColumnRef second, Span span) {
  fail(span, "column \"{}\" is ambiguous: it could be {}.{} or {}.{}", first.name(),
       qualified_name(*first.binding), first.name(), qualified_name(*second.binding),
       second.name());
}

[[noreturn]] void fail_ambiguous(const Binding& relation, Span span) {
  fail_with_hint(span, "give each a different alias",
                 "table \"{}\" is ambiguous: FROM has more than one of that name",
                 relation.alias());
}

}  // namespace

void make_names_distinct(Schema& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Field& column : columns) {
    names.push_back(column.name);
  }
  names = distinct_names(names);
  for (size_t i = 0; i < names.size(); ++i) {
    columns[i].name = std::move(names[i]);
  }
}

Binding::Binding(std::string schema, std::string alias, Schema columns, ColumnId first)
    : schema_(std::move(schema)),
      alias_(std::move(alias)),
      columns_(std::move(columns)),
      first_(first) {
  make_names_distinct(columns_);
  for (size_t i = 0; i < columns_.size(); ++i) {
    by_name_.emplace(lower_ascii(columns_[i].name), i);
  }
}

Binding::Binding(std::string name, ExprPtr value)
    : columns_{{std::move(name), value->type}}, first_(0), computed_(std::move(value)) {}

bool Binding::answers_to(std::span<const std::string> qualifier) const {
  if (!same_name(qualifier.back(), alias_)) {
    return false;
  }
  if (qualifier.size() == 1) {
    return true;
  }
  const bool in_catalog = !schema_.empty() && same_name(qualifier[0], "memory");
  if (qualifier.size() == 2) {
    return in_catalog || same_name(qualifier[0], schema_);
  }
  return qualifier.size() == 3 && in_catalog && same_name(qualifier[1], schema_);
}

std::optional<size_t> Binding::find(std::string_view name) const {
  const auto found = by_name_.find(lower_ascii(name));
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

ExprPtr Binding::value(size_t column, Span span) const {
  if (computed_ != nullptr) {
    return computed_;
  }
  const Field& field = columns_[column];
  // A subquery's bare NULL can still take any type.
  if (field.type.id == TypeId::Null) {
    return make_null(TypeId::Null, span);
  }
  return presented(make_column(first_ + column, field.type, alias_ + '.' + field.name, span,
                               untyped_.contains(column)));
}

ColumnRef Scope::find(std::string_view name, Span span) const {
  if (const auto sets = merged_.find(lower_ascii(name)); sets != merged_.end()) {
    if (sets->second.size() > 1) {
      fail_ambiguous(sets->second[0].front(), sets->second[1].front(), span);
    }
    return sets->second[0].front();
  }
  ColumnRef found;
  for (const auto& binding : bindings_) {
    if (const auto index = binding->find(name)) {
      if (found) {
        fail_ambiguous(found, {binding.get(), *index}, span);
      }
      found = {binding.get(), *index};
    }
  }
  return found;
}

ColumnRef Scope::find(std::span<const std::string> qualifier, std::string_view name,
                      Span span) const {
  ColumnRef found;
  for (const auto& binding : bindings_) {
    if (const auto index = binding->answers_to(qualifier) ? binding->find(name) : std::nullopt) {
      if (found) {
        fail_ambiguous(*binding, span);
      }
      found = {binding.get(), *index};
    }
  }
  return found;
}

const Binding* Scope::find_relation(std::span<const std::string> qualifier, Span span) const {
  const Binding* found = nullptr;
  for (const auto& binding : bindings_) {
    if (binding->answers_to(qualifier)) {
      if (found != nullptr) {
        fail_ambiguous(*binding, span);
      }
      found = binding.get();
    }
  }
  return found;
}

bool Scope::has_column(std::string_view name) const {
  return std::ranges::any_of(bindings_,
                             [&](const auto& binding) { return binding->find(name).has_value(); });
}

void Scope::check_distinct(ColumnRef column, Span span) const {
  const Binding& owner = *column.binding;
  for (const auto& other : bindings_) {
    if (other.get() != &owner && same_name(other->alias(), owner.alias()) &&
        (owner.schema().empty() || same_name(other->schema(), owner.schema())) &&
        other->find(column.name())) {
      fail_ambiguous(owner, span);
    }
  }
}

ColumnRef Scope::merged_into(ColumnRef column) const {
  if (const auto sets = merged_.find(lower_ascii(column.name())); sets != merged_.end()) {
    for (const MergedSet& set : sets->second) {
      if (std::ranges::contains(set, column)) {
        return set.front();
      }
    }
  }
  return {};
}

void Scope::append(const Scope& right) {
  bindings_.insert(bindings_.end(), right.bindings_.begin(), right.bindings_.end());
  computed_.insert(computed_.end(), right.computed_.begin(), right.computed_.end());
  for (const auto& [name, sets] : right.merged_) {
    std::ranges::copy(sets, std::back_inserter(merged_[name]));
  }
}

void Scope::merge(ColumnRef left, ColumnRef right) {
  // Each side has at most one set of this name, or `find` would have thrown.
  std::vector<MergedSet>& sets = merged_[lower_ascii(left.name())];
  if (sets.empty() || sets.front().front() != left) {
    sets.insert(sets.begin(), {left});
  }
  if (sets.size() > 1) {
    std::ranges::copy(sets.back(), std::back_inserter(sets.front()));
    sets.pop_back();
  } else if (right) {
    sets.front().push_back(right);
  }
}

void Scope::redefine_merged(const std::string& name, ExprPtr value) {
  MergedSet& set = merged_.at(lower_ascii(name)).front();
  set.insert(set.begin(),
             {computed_.emplace_back(std::make_shared<Binding>(name, std::move(value))).get()});
}

std::vector<std::string> Scope::column_names() const {
  std::vector<std::string> names;
  for (const auto& binding : bindings_) {
    for (const Field& column : binding->columns()) {
      names.push_back(column.name);
    }
  }
  return names;
}

std::vector<std::string> Scope::relation_names() const {
  std::vector<std::string> names;
  names.reserve(bindings_.size());
  for (const auto& binding : bindings_) {
    names.push_back(binding->alias());
  }
  return names;
}

}  // namespace tenon::resolve
