#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/binder.h"
#include "binder/resolve/budget.h"
#include "binder/resolve/untyped.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// The index of the column `name` of `relation`. Throws if it has none.
size_t column_index(const bound::Relation& relation, const ast::Name& name);

/// The schemas and relations of a script. A relation is known by its index in Query::relations.
class Catalog {
 public:
  Catalog(const Environment& environment, InferredColumns& inferred, Budget& budget)
      : environment_(environment), inferred_(inferred), budget_(budget) {}

  void apply(const ast::CreateSchema& statement);
  void apply(const ast::CreateRelation& statement);
  void apply(const ast::Insert& statement);
  /// Call after the last statement.
  void add_inputs();

  std::optional<size_t> find(const ast::Path& name) const;
  /// As `find`, but throws. `others` are further names to suggest.
  size_t get(const ast::Path& name, std::vector<std::string> others = {}) const;
  size_t add_file(const std::string& path, Span span);
  /// A file that is read with other options is another relation, of another name.
  size_t add_file(bound::Relation relation);
  size_t add_values(bound::Relation relation);

  /// The relation with its columns, which are inferred now if the script lists none.
  const bound::Relation& open(size_t index, bool drives, Span span);
  InferredColumns& inferred() const { return inferred_; }
  /// Empty for a file or VALUES.
  const std::string& schema_of(size_t index) const { return entries_[index].schema; }
  /// What FROM calls it without an alias.
  const std::string& alias_of(size_t index) const { return entries_[index].alias; }

  std::vector<bound::Relation> take_relations();

 private:
  struct Entry {
    bound::Relation relation;
    std::string schema;
    std::string alias;
    /// Null unless a CREATE made it.
    const ast::CreateRelation* declaration = nullptr;
    /// One for each declared column.
    std::vector<ExprPtr> defaults;
  };

  size_t add(Entry entry);
  /// The schema that `name` is in, in its declared spelling; nothing if there is no such schema.
  std::optional<std::string> schema_in(const ast::Path& name) const;
  void declare_columns(Entry& entry);
  void apply_constraints(Entry& entry);

  const Environment& environment_;
  InferredColumns& inferred_;
  Budget& budget_;
  std::vector<Entry> entries_;
  /// The keys of both are in lower case.
  std::unordered_map<std::string, std::string> schemas_ = {{"main", "main"}};
  std::unordered_map<std::string, size_t> by_name_;
  /// By path.
  std::unordered_map<std::string, std::vector<size_t>> files_;
  size_t inserted_cells_ = 0;
};

}  // namespace tenon::resolve
