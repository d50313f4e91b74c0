// What the CSV and JSON targets share. Any bytes must give rows, faults or an error that can be
// shown; no VARCHAR may hold invalid UTF-8; and how the bytes arrive must make no difference.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/nested_type.h"
#include "common/text/convert.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/files/text/chunk_reader.h"

namespace tenon::io::fuzzing {

inline void check(bool holds) {
  if (!holds) {
    std::abort();
  }
}

/// Gives at most `step` bytes at a time, with a pause after each, as a pipe may.
class MemoryStream final : public ByteStream {
 public:
  MemoryStream(std::string_view bytes, size_t step) : bytes_(bytes), step_(step) {}

  Got read(char* out, size_t room) override {
    if (step_ != SIZE_MAX && std::exchange(pauses_, !pauses_)) {
      return {};
    }
    const size_t count = bytes_.copy(out, std::min(room, step_));
    bytes_.remove_prefix(count);
    return {.bytes = count, .ended = count == 0};
  }

 private:
  std::string_view bytes_;
  size_t step_;
  bool pauses_ = false;
};

/// Columns of every kind, with names that a fuzzer soon finds.
inline Schema declared_columns(uint8_t choice) {
  const Schema all = {
      {"a", TypeId::BigInt},
      {"b", TypeId::Varchar},
      {"c", TypeId::Double},
      {"d", TypeId::Date},
      {"e", Type::decimal(9, 2)},
      {"f", TypeId::TimestampTz},
      {"g", struct_type({{"a", list_type(TypeId::UTinyInt)}, {"b", TypeId::Varchar}})},
      {"h", map_type(TypeId::Varchar, TypeId::Float)},
      {"i", TypeId::Interval},
      {"j", TypeId::Blob},
      {"k", TypeId::Uuid},
      {"l", TypeId::Boolean},
      {"m", Type::decimal(38, 20)},
  };
  const size_t first = choice % all.size();
  return {all[first], all[(first + 1) % all.size()]};
}

inline void append_rows(const Chunk& chunk, const Decoded& run, const Schema& columns,
                        std::vector<std::string>& rows) {
  check(run.batch.rows == run.records.size());
  auto fault = run.faults.begin();
  for (size_t row = 0; row < run.records.size(); ++row) {
    const auto [begin, end] = run.records[row];
    check(begin <= end && end <= chunk.size);
    std::string& text = rows.emplace_back(std::to_string(chunk.start.offset + begin));
    if (fault != run.faults.end() && fault->row == row) {
      text += (fault++)->message;
      continue;
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<Datum> value = run.batch.columns[i].datum_at(row);
      text += value ? '|' + format_value(columns[i].type, *value) : "|NULL";
    }
  }
  check(fault == run.faults.end());
}

/// Each record as its offset, and its values or its fault.
inline std::vector<std::string> read_rows(ChunkReader& reader, const Target& target) {
  std::vector<std::string> rows;
  std::unique_ptr<Decoder> decoder;
  while (!reader.finished()) {
    const std::shared_ptr<Chunk> chunk = reader.next();
    if (chunk && !decoder) {
      decoder = reader.layout()->make_decoder(target);
    }
    for (size_t begin = 0; chunk && begin < chunk->size;) {
      const Decoded run = decoder->decode(*chunk, begin);
      check(run.end > begin);
      begin = run.end;
      append_rows(*chunk, run, target.columns, rows);
    }
  }
  check(std::ranges::all_of(rows, is_utf8));
  return rows;
}

inline void take_findings(const Survey& survey, Target& target) {
  for (const Survey::Found& found : survey.found()) {
    const Type& type = found.field.type;
    target.columns.push_back({found.field.name, type.id == TypeId::Null ? TypeId::Varchar : type});
    target.keys.push_back(found.key);
    target.spellings.push_back(found.spelling);
  }
}

/// The last two bytes choose the options and the columns, so that any file serves as a seed.
inline void fuzz_text(std::string_view bytes, const char* format) try {
  constexpr size_t kMostSurveyed = size_t{256} << 10;
  if (bytes.size() < 2) {
    return;
  }
  const auto flags = static_cast<uint8_t>(bytes.back());
  const auto choice = static_cast<uint8_t>(bytes[bytes.size() - 2]);
  bytes.remove_suffix(2);
  Target target{.relation = "t", .options = {.format = format}, .inferred = (flags & 1) == 0};
  target.options.null = (flags & 4) != 0 ? NullTexts{{"0", "NA"}} : NullTexts{};
  target.options.escape = (flags & 2) != 0 ? '\\' : '\0';
  target.options.comment = (flags & 8) != 0 ? '#' : '\0';
  target.options.null_padding = (flags & 128) != 0;
  target.options.op_column = (flags & 16) != 0 ? "op" : "";
  target.options.date_format = (flags & 32) != 0 ? "%d %b %y %I%p%z" : "";
  target.options.quote = (flags & 64) != 0 ? '\0' : '"';
  target.columns = target.inferred ? Schema{} : declared_columns(choice);
  const auto open = [&](size_t step) {
    return ChunkReader(std::make_unique<MemoryStream>(bytes, step), "t", target.options,
                       target.inferred ? nullptr : &target.columns);
  };

  ChunkReader first = open(SIZE_MAX);
  Survey survey(target.options);
  while (const std::shared_ptr<Chunk> chunk = first.next()) {
    if (first.mark().offset > kMostSurveyed) {
      return;  // Compressed bytes can stand for more text than is worth the time.
    }
    first.layout()->survey(chunk.get(), survey);
  }
  survey.end_file();
  if (target.inferred) {
    take_findings(survey, target);
  }
  target.wanted.assign(target.columns.size(), true);
  target.spellings.resize(target.columns.size());
  target.options.encoding = {first.mark().encoding};

  ChunkReader at_once = open(SIZE_MAX);
  ChunkReader in_steps = open(1 + choice);
  at_once.assume(first.layout());
  in_steps.assume(first.layout());
  check(read_rows(at_once, target) == read_rows(in_steps, target));

  // On a pipe the layout comes from less text, so it may differ; but it must still be sound.
  ChunkReader piped = open(8 + choice);
  read_rows(piped, target);
} catch (const Error& error) {
  check(error.kind() != ErrorKind::Internal && is_utf8(error.render()));
}

}  // namespace tenon::io::fuzzing
