#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/c/call.h"
#include "api/c/rows.h"
#include "driver/query.h"

namespace tenon::host {

/// A relation as the host describes it.
struct Declaration {
  Input input;
  Schema columns;
  /// Null for a stream, and for a table that gets its rows later.
  SharedTable rows;
};

/// All that a host says before it compiles.
struct Script {
  std::string sql;
  std::vector<Declaration> declarations;
  size_t threads = 1;
  bool manual_clock = false;
  TextForm text_form = TextForm::Offsets;
  Interrupt interrupt;

  void declare(Input input, const ArrowSchema& schema, SharedTable rows = nullptr);
  void set_option(std::string_view name, std::string_view value);

  /// Binds and plans. Refuses SQL that says where to read a relation from.
  driver::Query plan() const;
  /// Null if the host has not described the relation.
  const Declaration* declaration_of(const bound::Relation& relation) const;
};

}  // namespace tenon::host
