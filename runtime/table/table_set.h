#pragma once

#include <memory>
#include <vector>

#include "runtime/table/table.h"

namespace tenon::runtime {

/// The tables of a query, by side. One that is not built yet is null.
struct TableSet {
  explicit TableSet(size_t sides = 0) : tables(sides), views(sides) {}

  void put(size_t side, std::shared_ptr<Table> table) {
    views[side] = table == nullptr ? nullptr : &table->view();
    tables[side] = std::move(table);
  }

  std::vector<std::shared_ptr<Table>> tables;
  std::vector<const TableView*> views;
};

}  // namespace tenon::runtime
