#pragma once

#include <map>
#include <utility>

#include "binder/binder.h"

namespace tenon::resolve {

/// The columns that inputs gave, kept over several bindings of one script.
///
/// A column that has shown no value is *untyped*. It is bound as a VARCHAR that adopts the type of
/// what it meets, as a string literal does. The script is then bound again with that type as the
/// column's own, so that the reader gives it, and no cast is left.
class InferredColumns {
 public:
  explicit InferredColumns(const Environment& environment) : environment_(environment) {}

  /// Empty if they are not known.
  Schema columns_of(size_t index, const bound::Relation& relation, bool drives);

  /// Say which of this binding's ids stand for which columns.
  void note(const bound::Scan& scan);
  void note(const bound::Subquery& subquery);
  bool is_untyped(ColumnId column) const { return untyped_.contains(column); }

  /// Gives untyped columns the types that `select` needs. Returns whether to bind it again.
  bool settle(const bound::Select& select);

 private:
  /// A relation, and a column of it.
  using Place = std::pair<size_t, size_t>;
  struct Uses;

  Type& type_at(Place place) { return columns_.at(place.first)[place.second].type; }

  const Environment& environment_;
  std::map<size_t, Schema> columns_;
  std::map<ColumnId, Place> untyped_;
  /// Once it is set, what is left without a type is bound as it is.
  bool is_final_ = false;
};

}  // namespace tenon::resolve
