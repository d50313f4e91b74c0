#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/arrow/import.h"
#include "common/arrow/stream.h"
#include "runtime/events/port.h"
#include "runtime/events/source.h"

namespace tenon::host {

using SharedImporter = std::shared_ptr<const arrow_c::Importer>;

/// Numbers rows from `first` on.
std::shared_ptr<const runtime::Origin> numbered_rows(std::string_view relation, size_t first);

/// The importers of one relation. A host sends the same few schemas again and again, so these are
/// kept and found without a lock.
class Importers {
 public:
  /// The port must outlive it.
  explicit Importers(const runtime::Port& port) : port_(port) {}
  Importers(const Importers&) = delete;
  Importers& operator=(const Importers&) = delete;
  ~Importers();

  /// The result must not outlive this object.
  SharedImporter find(const ArrowSchema& schema);

 private:
  const runtime::Port& port_;
  std::array<std::atomic<const arrow_c::Importer*>, 8> kept_{};
};

/// A host's Arrow data as Rows events, cut into ranges so that converted columns stay small.
class ArrowRows final : public runtime::Source {
 public:
  /// Gives the next array, or null at the end.
  using Arrays = std::move_only_function<arrow_c::SharedArray()>;

  /// `relation` must outlive this object.
  ArrowRows(std::string_view relation, SharedImporter importer, arrow_c::SharedArray first,
            Arrays others = nullptr);

  /// None for inserts, one for all rows, or one for each row.
  void set_ops(std::vector<runtime::Op> ops) { ops_ = std::move(ops); }

  /// Gives nothing only at the end.
  std::optional<runtime::Event> poll() override;
  size_t rows_given() const { return rows_given_; }

 private:
  bool find_rows();
  std::vector<runtime::Op> next_ops(size_t rows) const;

  std::string_view relation_;
  SharedImporter importer_;
  arrow_c::SharedArray array_;
  Arrays others_;
  std::vector<runtime::Op> ops_;
  size_t row_in_array_ = 0;
  size_t rows_given_ = 0;
};

/// A host's table, kept as it came so that it can be read more than once.
class TableData : public std::enable_shared_from_this<TableData> {
 public:
  /// Reads `reader` to its end.
  TableData(std::string name, arrow_c::StreamReader reader);

  const ArrowSchema& schema() const { return reader_.schema(); }
  size_t rows() const { return rows_; }

  bool has_only_nulls(size_t column) const;
  /// `columns`, which are its own, with a TIMESTAMP_NS for each that needs to be one.
  Schema with_nanoseconds(Schema columns) const;
  /// A bounded source, which keeps this object alive.
  std::unique_ptr<runtime::Source> open(const Schema& columns, const std::vector<bool>& wanted,
                                        const std::vector<bool>& carried = {}) const;

 private:
  std::string name_;
  arrow_c::StreamReader reader_;
  std::vector<arrow_c::SharedArray> arrays_;
  size_t rows_ = 0;
};

using SharedTable = std::shared_ptr<const TableData>;

}  // namespace tenon::host
