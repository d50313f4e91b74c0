#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "binder/resolve/catalog.h"
#include "binder/resolve/joins.h"

namespace tenon::resolve {

/// Binds the SELECT of a script, with its subqueries and CTEs. The functions that recurse pass
/// results by pointer, so that their frames stay small.
class QueryBinder {
 public:
  QueryBinder(Catalog& catalog, Budget& budget) : catalog_(catalog), budget_(budget) {}

  bound::Select bind(const ast::Query& query);
  ColumnId column_count() const { return next_column_; }

 private:
  /// The CTEs that one query can name: the first `visible` of a WITH, then those around it.
  struct CteScope {
    const std::vector<ast::Cte>* ctes = nullptr;
    const std::unordered_map<std::string, size_t>* by_name = nullptr;
    size_t visible = 0;
    const CteScope* parent = nullptr;
    /// What stands around the WITH.
    const OuterScope* outer = nullptr;
    /// The one that is being bound, if it could name itself.
    const ast::Cte* recurring = nullptr;
  };

  /// Where in the query a part of FROM stands.
  struct Place {
    const CteScope* ctes = nullptr;
    const OuterScope* outer = nullptr;
    /// Counts the subqueries without an alias in this FROM.
    size_t* unnamed = nullptr;
  };

  // query_binder.cpp
  std::shared_ptr<bound::Select> select(const ast::Query& query, const CteScope* ctes,
                                        const OuterScope* outer);
  bound::Select set_operation(const ast::Query& query, const CteScope* ctes,
                              const OuterScope* outer);
  Nesting nesting_under(const CteScope* ctes);
  std::vector<ExprPtr> add_columns(bound::Subquery& subquery);
  void count_joins(size_t joins, Span span);
  /// The select that an earlier use of the CTE was given, if the two can share their work.
  std::shared_ptr<bound::Select> shared(const ast::Cte& cte, std::shared_ptr<bound::Select> select);
  BoundSourcePtr source(const ast::Source& source, const Place& place);
  BoundSourcePtr chain(const ast::JoinChain& chain, const Place& place);
  /// Null if `source` names no CTE.
  BoundSourcePtr cte(const ast::Source& source, const Place& place);
  /// `cte` may be null.
  BoundSourcePtr subquery(std::shared_ptr<bound::Select> select, const ast::Source& source,
                          const ast::Cte* cte, const Place& place);

  // scans.cpp
  BoundSourcePtr leaf(const ast::Source& source, const Place& place);
  BoundSourcePtr one_row(Span span);
  BoundSourcePtr values(const ast::Values& values, const ast::Source& source, const Place& place);
  BoundSourcePtr table_function(const ast::TableFunction& call, const ast::Source& source);
  BoundSourcePtr items(const ast::TableFunction& call, const ast::Source& source,
                       const Place& place);
  size_t find_table(const ast::Path& name, const CteScope* ctes);
  /// The relation with its columns. The first to be opened drives.
  const bound::Relation& open(size_t relation, Span span);
  BoundSourcePtr scan(bound::Scan scan, Schema columns, const ast::Source& source,
                      const std::string& name);
  /// Gives the columns of a Scan or a Subquery their ids and names. `name` counts without an alias.
  BoundSourcePtr named(bound::From from, Schema columns, const ast::Source& source,
                       const std::string& schema, const std::string& name);
  static std::string next_unnamed(const ast::Source& source, const Place& place);

  Catalog& catalog_;
  Budget& budget_;
  ColumnId next_column_ = 0;
  bool has_driver_ = false;
  std::map<const ast::Cte*, std::shared_ptr<bound::Select>> shared_ctes_;
  size_t joins_ = 0;
  size_t branches_ = 0;
  size_t depth_ = 0;
};

}  // namespace tenon::resolve
