#pragma once

#include <string>

#include "binder/bound_query.h"
#include "binder/resolve/budget.h"
#include "frontend/ast.h"

/// The options of a relation, from `WITH (...)` or from a function such as `read_csv`.
namespace tenon::resolve {

/// A literal as it was written, without quotes.
std::string option_text(const std::string& name, const ast::Expr& value);

/// Whether the value is `chosen` rather than `usual`.
bool option_choice(const std::string& name, const ast::Expr& value, std::string_view usual,
                   std::string_view chosen);

void apply_option(const ast::Name& name, const ast::Expr& value, bound::Relation& relation,
                  Budget& budget);

/// The file that a call such as `read_csv('a.csv', header = true)` reads.
bound::Relation bind_file_reader(const ast::TableFunction& call, Span span, Budget& budget);

}  // namespace tenon::resolve
