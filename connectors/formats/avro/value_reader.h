#pragma once

#include <span>
#include <string>

#include "common/arena.h"
#include "connectors/formats/avro/resolution.h"
#include "connectors/formats/avro/wire.h"
#include "connectors/formats/messages/cell_reader.h"

namespace tenon::io::avro {

/// Follows the steps of a resolution. Bytes point into the data, the steps, the schemas or the
/// arena. A fault is thrown as Damage.
class ValueReader {
 public:
  explicit ValueReader(Arena& arena) : arena_(arena) {}

  /// Sets those cells of `row` that the plan has.
  void read_row(const Step& plan, Cursor& in, const Schema& columns, std::span<Cell> row);

 private:
  Cell read(const Step& step, Cursor& in);
  Cell read_struct(const Step& step, Cursor& in);
  Cell read_items(const Step& step, Cursor& in);
  Cell read_json(const Step& step, Cursor& in);
  Cell cast(const Step& step, Datum value);

  void push(Cell item);
  Cell* items() const { return stack_.data<Cell>(); }
  /// Takes the items from `first` on off the stack, as one value.
  Cell pop_nested(const Type& type, size_t first);

  Arena& arena_;
  /// The items of the values that are under way. It grows as they are read, never by their count.
  Buffer stack_;
  size_t height_ = 0;
  std::string json_;
};

}  // namespace tenon::io::avro
