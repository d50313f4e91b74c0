#pragma once

#include <memory>
#include <optional>

#include "common/column.h"
#include "runtime/exec/gather.h"
#include "runtime/exec/gather_text.h"
#include "runtime/exec/sink.h"
#include "runtime/table/table_set.h"

namespace tenon::runtime {

/// A frame, and the values that were computed for it.
struct Tuples {
  const WindowRows& window;
  const Frame& frame;
  const ValueArray* computed;
};

/// One column of a batch of output, in the cheapest form that its reader accepts.
class OutputColumn {
 public:
  /// `dictionary` is null, or else has the code of the string in each of the side's rows.
  OutputColumn(const OutputCode& code, const TableSet& tables, TextForm form,
               const Column* dictionary);

  /// Chooses how the next batch is written, which has rows of `input`.
  void begin(const Batch& input);
  /// Whether the input's own column would do, as long as every row comes out once.
  bool can_share() const { return can_share_; }
  const Column& source_in(const Batch& input) const { return input.columns[code_.index]; }

  /// What a row counts for, apart from the text that `copies_text` says it has.
  size_t row_bytes() const { return row_bytes_; }
  bool copies_text() const { return way_ == Way::Text; }
  size_t text_at(const Tuples& tuples, uint32_t tuple) const;
  /// No less than the text of the first `count` tuples, and quick to find.
  size_t most_text(const Tuples& tuples, uint32_t count) const;

  void append_driving(const Batch& input, DrivingRows& rows, Caching caching);
  /// For a column that is stored or computed.
  void append(const Tuples& tuples, uint32_t count, Caching caching);
  bool is_driving() const { return code_.from == OutputCode::From::Driving; }

  ColumnBuilder& builder() { return builder_; }
  const ColumnBuilder& builder() const { return builder_; }
  void clear() { builder_ = ColumnBuilder(storage_); }
  Column finish();
  /// Lets go of the input, for which a host may be waiting.
  void end() { pool_.reset(); }

 private:
  enum class Way : uint8_t {
    Values,  ///< Of fixed width, which views and codes are too.
    Text,
    ViewsOfInput,
    Codes,
  };

  void choose_for_driving(const Column& source);
  void choose_for_stored();
  void choose(Way way, Storage storage, std::shared_ptr<const TextPool> pool = nullptr);
  const Table& table() const { return *tables_.tables[code_.side]; }
  const RowField& field() const { return table().rows().layout().fields[code_.index]; }

  const OutputCode& code_;
  const TableSet& tables_;
  TextForm form_;
  const Column* dictionary_;

  Way way_ = Way::Values;
  Storage storage_;
  std::shared_ptr<const TextPool> pool_;
  bool can_share_ = false;
  size_t row_bytes_ = 0;
  ColumnBuilder builder_;
};

}  // namespace tenon::runtime
