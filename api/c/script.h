#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "api/c/call.h"
#include "api/c/rows.h"
#include "api/c/sources.h"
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
  /// The inputs that are given by a path, and those paths by their names in lower case.
  std::vector<Input> inputs_by_path;
  std::map<std::string, std::string> paths;
  Opener opener;
  /// May be null.
  std::shared_ptr<HostCache> cache;
  size_t threads = 1;
  bool manual_clock = false;
  TextForm text_form = TextForm::Offsets;
  Interrupt interrupt;

  void declare(Input input, const ArrowSchema& schema, SharedTable rows = nullptr);
  void add_path(Input input, std::string path);
  void set_option(std::string_view name, std::string_view value);

  /// Binds and plans. Without an opener, refuses SQL that says where to read a relation from.
  driver::Query plan(Sources& sources) const;
  /// Null if the host has not described the relation.
  const Declaration* declaration_of(const bound::Relation& relation) const;

 private:
  void check_is_new(const Input& input) const;
};

}  // namespace tenon::host
