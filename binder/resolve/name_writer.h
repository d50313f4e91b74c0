#pragma once

#include <span>

#include "common/keywords.h"
#include "frontend/ast.h"

namespace tenon::resolve {

/// Writes an expression as DuckDB prints it.
class NameWriter {
 public:
  explicit NameWriter(std::span<const ast::NamedWindow> windows) : windows_(windows) {}

  std::string name_of(const ast::Expr& expr) {
    write(expr);
    return std::move(text_);
  }

 private:
  using WrittenArgs = std::span<const ast::ExprPtr>;

  void put(std::string_view text) { text_ += text; }
  void put(const ast::ExprPtr& expr) { write(*expr); }
  void put(const ast::QueryPtr& query) { write_query(*query); }

  template <typename... Parts>
  void put_all(const Parts&... parts) {
    (put(parts), ...);
  }

  void put_list(WrittenArgs args, std::string_view separator) {
    for (const auto& arg : args) {
      put_all(&arg == args.data() ? std::string_view() : separator, arg);
    }
  }

  [[gnu::noinline]] void put_name(std::string_view name) { put(optionally_quoted(name)); }

  void put_path(const std::vector<std::string>& path) {
    for (const auto& part : path) {
      put(&part == path.data() ? "" : ".");
      put_name(part);
    }
  }

  // column_names.cpp
  void write(const ast::Expr& expr);
  void write_leaf(const ast::Expr& expr);
  void write_predicate(const ast::Expr& expr);
  void write_call(const ast::Expr& call);
  void write_nested(const ast::Expr& expr);
  void write_lambda(const ast::Expr& lambda);
  void write_interval(const ast::Expr& interval);
  void write_case(WrittenArgs args, bool has_subject);

  // summary_names.cpp
  void write_summary_call(const ast::Expr& call);
  void write_order(std::string_view before, const ast::Order& order);
  void write_window(const ast::Window& written);
  void write_frame(const ast::Window& window);
  void write_subquery(const ast::Expr& expr);
  void write_query(const ast::Query& query);
  void write_select(const ast::Query& query);
  void write_item(const ast::SelectItem& item);
  void write_source(const ast::Source& source);
  void write_join(const ast::Join& join);
  void write_names(std::span<const ast::Name> names);
  void write_clause(std::string_view keyword, const ast::ExprPtr& value);

  std::span<const ast::NamedWindow> windows_;
  std::string text_;
};

}  // namespace tenon::resolve
