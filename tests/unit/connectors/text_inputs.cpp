#include "tests/unit/connectors/text_inputs.h"

#include <array>

#include <zlib.h>
#include <zstd.h>

#include "common/text/convert.h"

namespace tenon::test {

using runtime::EventKind;

Lines text_of(const Batch& batch, const Schema& columns) {
  Lines lines(batch.rows);
  std::string separator;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = batch.columns[i];
    if (column.values == nullptr) {
      continue;
    }
    for (size_t row = 0; row < batch.rows; ++row) {
      const auto datum = column.datum_at(row);
      lines[row] += separator + (datum ? format_value(columns[i].type, *datum) : "NULL");
    }
    separator = "|";
  }
  return lines;
}

std::string text_of(const Schema& columns) {
  std::string text;
  for (const Field& column : columns) {
    text += (text.empty() ? "" : ", ") + column.name + " " + column.type.name();
  }
  return text;
}

Lines text_of(const runtime::Event& event, const Schema& columns) {
  if (event.kind == EventKind::Malformed) {
    return {event.origin->place_of(0).position + ": " + event.fault};
  }
  if (event.kind != EventKind::Rows) {
    constexpr std::array kNames = {"",     "", "<history_start>", "<history_end>", "<heartbeat>",
                                   "<end>"};
    return {kNames.at(static_cast<size_t>(event.kind))};
  }
  Lines lines = text_of(event.batch, columns);
  for (size_t row = 0; row < event.ops.size(); ++row) {
    lines[row] = std::string(name_of(event.ops[row])) + " " + lines[row];
  }
  return lines;
}

Lines drain(runtime::Source& source, const Schema& columns) {
  Lines lines;
  while (const auto event = source.poll()) {
    for (std::string& line : text_of(*event, columns)) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

Lines drain_rows(runtime::Source& source, const Schema& columns) {
  Lines lines = drain(source, columns);
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('<'); });
  return lines;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.render();
  }
  return "no error";
}

std::string gzip(const std::string& bytes) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string zstd(const std::string& bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

std::unique_ptr<io::Input> TextInputs::open(const std::string& name, Options options) const {
  options["path"] = path(name);
  return io::open_input("t", options);
}

void TextInputs::append(const std::string& name, const std::string& bytes) const {
  std::ofstream(path(name), std::ios::binary | std::ios::app) << bytes;
}

Lines TextInputs::infer(const std::string& bytes, const Options& options) const {
  put(file_name_, bytes);
  const auto input = open(file_name_, options);
  Schema columns = input->infer_columns(true);
  for (Field& column : columns) {
    // As the binder does where the query needs no other type.
    column.type = column.type.id == TypeId::Null ? TypeId::Varchar : column.type;
  }
  Lines lines = drain_rows(*input->read({.columns = columns, .inferred = true}), columns);
  lines.insert(lines.begin(), text_of(columns));
  return lines;
}

Lines TextInputs::read(const std::string& bytes, const Schema& columns,
                       const Options& options) const {
  put(file_name_, bytes);
  return drain_rows(*open(file_name_, options)->read({.columns = columns}), columns);
}

}  // namespace tenon::test
