#pragma once

#include <vector>

#include "common/budget.h"
#include "common/column.h"

namespace tenon::io {

/// The batches of a row group that has columns of codes. libparquet takes codes without hashing
/// their strings, but only if it gets the group's whole dictionary first.
class HeldGroup {
 public:
  explicit HeldGroup(const Account& account) : memory_(account) {}

  bool empty() const { return batches_.empty(); }
  void add(Batch batch, size_t bytes);
  /// Gives the batches back. A column has codes in all of them or in none, and then one dictionary,
  /// which holds only strings that occur: the file must not show those of rows that were dropped.
  std::vector<Batch> take();

 private:
  void unite(size_t column);

  std::vector<Batch> batches_;
  Reservation memory_;
};

}  // namespace tenon::io
