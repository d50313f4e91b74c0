// A libFuzzer target for Avro. An input is a container file, or else a writer's schema, a reader's
// schema and a value, with a line feed after each schema. Any bytes must give rows or a fault that
// can be shown, and a row that was read must come back the same from being written.

#include "connectors/formats/avro/column_types.h"
#include "connectors/formats/avro/container.h"
#include "connectors/formats/avro/json_text.h"
#include "connectors/formats/avro/scalars.h"
#include "connectors/formats/avro/value_reader.h"
#include "connectors/formats/avro/value_writer.h"
#include "tests/fuzz/text_fuzzing.h"

namespace tenon::io::avro {
namespace {

using fuzzing::check;

class MemoryFile final : public ReadableFile {
 public:
  explicit MemoryFile(std::string_view bytes) : bytes_(bytes) {}

  const std::string& name() const override { return name_; }
  FileStatus status() const override { return {}; }
  size_t read_at(uint64_t offset, char* out, size_t room) const override {
    return bytes_.copy(out, room, offset);
  }

 private:
  std::string name_ = "t.avro";
  std::string_view bytes_;
};

void read_container(std::string_view bytes) {
  constexpr size_t kBatchRows = 7;
  const auto file = open_container({std::make_shared<MemoryFile>(bytes), bytes.size()});
  Selection selection{.rows = kBatchRows};
  const int64_t columns = file->schema()->n_children;
  // The last byte is of a marker, and says whether every other column is skipped.
  for (int column = 0; column < columns; column += 1 + (bytes.back() & 1)) {
    selection.columns.push_back(column);
  }
  file->select(selection);
  // Compressed bytes can stand for more rows than are worth the time.
  for (size_t batches = 0; batches < bytes.size() && file->next(); ++batches) {
  }
}

/// Gives the row as it is written.
std::string rewritten(const Node& writer, const Node& reader, const Schema& columns, Cursor in) {
  const Reading reading{
      .columns = columns,
      .wanted = std::vector(columns.size(), true),
      .find_member = [&](const std::string& name) { return reader.member(name); }};
  const RowPlan plan = resolve(writer, reading);
  Arena arena;
  std::vector<Cell> row(columns.size());
  ValueReader(arena).read_row(plan.step, in, columns, row);
  Batch batch{.rows = 1};
  batch.columns.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    check(!row[i] || is_utf8(format_value(columns[i].type, *row[i])));
    ColumnBuilder builder(columns[i].type.storage());
    builder.append_datum(row[i]);
    batch.columns.push_back(builder.finish());
  }
  std::string bytes;
  put_row(columns, batch, 0, bytes);
  return bytes;
}

void check_round_trip(const Schema& columns, const std::string& written) try {
  Definition own;
  own.add(row_schema(columns, [](std::string_view /*warning*/) {}));
  check(rewritten(own.root(), own.root(), columns_of(own.root()), Cursor(written)) == written);
} catch (const Damage& damage) {
  // Only the limits may refuse what tenon wrote.
  const std::string_view fault = damage.what();
  check(fault.contains("more than") || fault.contains("longer than") ||
        fault.contains("far more values"));
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

void read_message(std::string_view bytes) {
  Definition writer;
  Definition reader;
  const std::string_view written = take_line(bytes);
  const std::string_view wanted = take_line(bytes);
  writer.add(written);
  reader.add(wanted.empty() ? written : wanted);

  Cursor skipped(bytes);
  skip_value(writer.root(), skipped);
  Cursor shown(bytes);
  Arena arena;
  std::string json;
  append_json(writer.root(), shown, JsonStyle::Connect, arena, json);
  check(is_utf8(json) && shown.rest() == skipped.rest());

  const Schema columns = columns_of(reader.root());
  check_round_trip(columns, rewritten(writer.root(), reader.root(), columns, Cursor(bytes)));
}

}  // namespace
}  // namespace tenon::io::avro

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tenon::io;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    avro::begins_as_container(bytes) ? avro::read_container(bytes) : avro::read_message(bytes);
  } catch (const tenon::Error& error) {
    fuzzing::check(error.kind() != tenon::ErrorKind::Internal && is_utf8(error.render()));
  } catch (const std::runtime_error& damage) {
    fuzzing::check(is_utf8(damage.what()));
  }
  return 0;
}
