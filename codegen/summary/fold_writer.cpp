#include "codegen/summary/fold_writer.h"

namespace tenon::codegen {

using runtime::ColumnView;
using runtime::FoldCall;

FoldWriter::FoldWriter(Module& module, const std::string& name)
    : builder_(module, name, Kind::Bool, {Kind::Ptr}) {
  builder_.counts_rows_at(offsetof(FoldCall, count));
}

Val FoldWriter::argument(Kind kind, size_t offset) {
  return hoisted_.load(kind, builder_.parameter(0), offset);
}

Val FoldWriter::column_member(size_t column, Kind kind, size_t offset) {
  return hoisted_.load(kind, argument(Kind::Ptr, offsetof(FoldCall, columns)),
                       (column * sizeof(ColumnView)) + offset);
}

SqlValue FoldWriter::read(size_t column, const Type& type, Val row) {
  const auto array = [&](size_t offset) { return column_member(column, Kind::Ptr, offset); };
  const Val valid = builder_.load_input_at(Kind::Bool, array(offsetof(ColumnView, valid)), row);
  const Val values = array(offsetof(ColumnView, values));
  if (!type.is_bytes()) {
    return {.data = builder_.load_input_at(kind_of(type.storage()), values, row), .valid = valid};
  }
  const Val offsets = array(offsetof(ColumnView, offsets));
  const Val begin = builder_.load_input_at(Kind::I32, offsets, row);
  const Val end = builder_.load_input_at(Kind::I32, offsets, row + 1);
  return {values + begin, (end - begin).resize(Kind::I64), valid};
}

void FoldWriter::for_each_tuple(const std::function<void(Val)>& body) {
  builder_.for_each(builder_.i64(0),
                    argument(Kind::I32, offsetof(FoldCall, count)).resize(Kind::I64), body);
}

Val FoldWriter::row_of(Val tuple) {
  return builder_.load_input_at(Kind::I32, argument(Kind::Ptr, offsetof(FoldCall, rows)), tuple)
      .resize(Kind::I64);
}

Val FoldWriter::group_of(Val tuple) {
  return builder_.load_input_at(Kind::I32, argument(Kind::Ptr, offsetof(FoldCall, groups)), tuple)
      .resize(Kind::I64);
}

Val FoldWriter::group_address(Val group, size_t stride) {
  return argument(Kind::Ptr, offsetof(FoldCall, table)) + (group * stride);
}

void FoldWriter::fail_if(Val condition) {
  builder_.when(condition, [&] { builder_.ret(builder_.boolean(false)); }, Odds::Unlikely);
}

}  // namespace tenon::codegen
