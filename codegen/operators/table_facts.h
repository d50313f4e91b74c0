#pragma once

#include <vector>

#include "runtime/abi/code.h"

namespace tenon::codegen {

/// All that generated code assumes of a loaded side. It serves any table with the same facts.
struct TableFacts {
  runtime::Access access;
  bool outgrows_cache = false;
  /// See TableView::key_bits.
  bool has_key_bits = false;

  bool operator==(const TableFacts& other) const {
    return access.finder == other.access.finder && access.spread == other.access.spread &&
           outgrows_cache == other.outgrows_cache && has_key_bits == other.has_key_bits;
  }
};

/// By side. Only the entries of sides that the code probes are read.
using Facts = std::vector<TableFacts>;

}  // namespace tenon::codegen
