#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "common/arrow/owned.h"
#include "common/column.h"

namespace tenon::arrow_c {

/// The columns of a record batch's schema. Repeated names become `id`, `id_1`.
Schema import_schema(const ArrowSchema& schema);

struct FieldLayout;

/// Turns record batches of one Arrow schema into Batches of the declared columns. Threads may
/// share it.
class Importer {
 public:
  /// Finds each declared column by name; other columns are ignored. Throws error[input] if one is
  /// missing or has another type. `relation` names the input in errors. `wanted` has a flag for
  /// each declared column, or none for all: the others are left empty. Nothing is kept of `schema`.
  Importer(const ArrowSchema& schema, const Schema& declared, std::string relation,
           const std::vector<bool>& wanted = {});
  Importer(Importer&&) noexcept;
  Importer& operator=(Importer&&) noexcept;
  ~Importer();

  /// Lets the flagged columns keep their views or their dictionary, as a Column::pool, and a
  /// DECIMAL its 16 bytes, whose range is then checked where it is read. Call it before the
  /// importer is shared.
  void carry(std::vector<bool> columns) { carried_ = std::move(columns); }

  /// Whether `schema` is the one that this was made for. It allocates nothing.
  bool matches(const ArrowSchema& schema) const;

  /// Up to `count` rows from `begin` on, which must not be past the end. It gives fewer if the
  /// array ends or if they hold too much text for one batch, but at least one if there is one.
  /// Columns that need no conversion point into `array` and keep it alive. Throws error[input] for
  /// a value that its type cannot hold.
  Batch import(const SharedArray& array, size_t begin, size_t count) const;

 private:
  void check_shape(const ArrowArray& array) const;

  std::string relation_;
  std::string signature_;
  size_t arrow_columns_ = 0;
  Schema declared_;
  /// One for each declared column; null if it is not wanted.
  std::vector<std::unique_ptr<const FieldLayout>> layouts_;
  std::vector<bool> carried_;
};

}  // namespace tenon::arrow_c
