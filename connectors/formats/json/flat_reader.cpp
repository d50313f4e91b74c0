#include "connectors/formats/json/flat_reader.h"

#include <algorithm>
#include <cstring>

#include <hwy/highway.h>

#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/text/json_values.h"

namespace tenon::io {
namespace {

// Sixteen bytes at a time suit short values, and need nothing beyond the baseline CPU.
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::Full128<uint8_t>;
using Bytes = hn::Vec<Tag>;
constexpr size_t kWidth = 16;

/// The separators of a block stay within the second-level cache however many keys there are.
constexpr size_t kMostCellsInBlock = 32'768;

Bytes load(const char* text) {
  return hn::LoadU(Tag{}, reinterpret_cast<const uint8_t*>(text));
}

auto is(Bytes bytes, char c) {
  return hn::Eq(bytes, hn::Set(Tag{}, c));
}

auto is_at_most(Bytes bytes, char c) {
  return hn::Eq(hn::Min(bytes, hn::Set(Tag{}, c)), bytes);
}

/// The first byte at which `stops` is true. The line feed that follows a chunk must be one.
template <typename Stops>
const char* find(const char* text, const Stops& stops) {
  while (true) {
    if (const uint64_t bits = hn::BitsFromMask(Tag{}, stops(load(text))); bits != 0) {
      return text + std::countr_zero(bits);
    }
    text += kWidth;
  }
}

bool has_prefix(const char* text, const char* end, std::string_view prefix) {
  if (prefix.size() > static_cast<size_t>(end - text)) {
    return false;
  }
  if (prefix.size() > kWidth) {
    return std::memcmp(text, prefix.data(), prefix.size()) == 0;
  }
  const uint64_t same = hn::BitsFromMask(Tag{}, hn::Eq(load(text), load(prefix.begin())));
  return static_cast<size_t>(std::countr_one(same)) >= prefix.size();
}

/// The end of a string without escapes, or of what may be a bare token; null if it is neither.
const char* value_end(const char* text) {
  if (*text == '"') {
    const char* const stop = find(text + 1, [](Bytes bytes) {
      return hn::Or(hn::Or(is(bytes, '"'), is(bytes, '\\')), is_at_most(bytes, ' ' - 1));
    });
    return *stop == '"' ? stop + 1 : nullptr;
  }
  return find(text, [](Bytes bytes) {
    return hn::Or(hn::Or(is(bytes, ','), is(bytes, '}')), is_at_most(bytes, ' '));
  });
}

bool is_string(std::string_view token) {
  return token.starts_with('"');
}

std::string_view inside_quotes(std::string_view token) {
  return {token.data() + 1, token.size() - 2};
}

/// Each of these returns how many rows came before the first that it could not read.
size_t convert_text(const FieldBlock& block, ColumnBuilder& out) {
  std::array<std::string_view, kBlockRows> values;
  RowBits nulls{};
  size_t bytes = 0;
  size_t size = 0;
  for (; size < block.rows.size(); ++size) {
    const std::string_view token = block[size];
    if (is_string(token)) {
      values[size] = inside_quotes(token);
    } else if (token == "null") {
      values[size] = token.substr(0, 0);
      nulls[size / 64] |= uint64_t{1} << (size % 64);
    } else {
      break;
    }
    bytes += values[size].size();
  }
  append_texts({values.data(), size}, bytes, out);
  for_each_row(nulls, size, [&](size_t row) { out.validity_of_last(size)[row] = 0; });
  return size;
}

size_t check_unwanted(const FieldBlock& block) {
  std::array<int64_t, kBlockRows + (Buffer::kSlack / sizeof(int64_t))> ignored;
  size_t good = block.rows.size();
  size_t strings = 0;
  while (strings < good && is_string(block[strings])) {
    ++strings;
  }
  if (strings == good) {
    return good;
  }
  const RowBits left = read_by_vectors(block, plain::IntegerReader<int64_t>{}, ignored.data());
  for_each_row(left, good, [&](size_t row) {
    if (!is_string(block[row]) && !json::is_bare_token(block[row])) {
      good = std::min(good, row);
    }
  });
  return good;
}

size_t convert_ops(const FieldBlock& block, runtime::Op* ops) {
  for (size_t row = 0; row < block.rows.size(); ++row) {
    const std::optional<runtime::Op> op = op_of_token(block[row]);
    if (!op) {
      return row;
    }
    ops[row] = *op;
  }
  return block.rows.size();
}

}  // namespace

std::optional<runtime::Op> op_of_token(std::string_view token) {
  if (token == "null" || token == "\"\"") {
    return runtime::Op::Insert;
  }
  return is_string(token) ? runtime::parse_op(inside_quotes(token)) : std::nullopt;
}

void FlatReader::begin_model(std::string_view object) {
  pieces_.clear();
  rest_ = object;
  is_flat_ = !target_.options.null;
  has_model_ = false;
}

size_t FlatReader::read(const char* text, std::span<const RecordSpan> objects, size_t rows,
                        std::vector<runtime::Op>& ops) {
  if (!has_model_) {
    return 0;
  }
  const size_t width = 2 * pieces_.size();
  const size_t most = std::min({objects.size(), stride_, 1 + (kMostCellsInBlock / (width + 1))});
  separators_.resize(std::max(separators_.size(), most * width));
  size_t size = 0;
  for (; size < most && match(text, objects[size], separators_.data() + (size * width)); ++size) {
    rows_[size] = {separators_.data() + (size * width)};
  }
  if (size == 0) {
    return 0;
  }
  const size_t begin = objects[0].begin;
  size = is_utf8({text + begin, objects[size - 1].end - begin}) ? size : 0;

  const bool has_ops = !target_.options.op_column.empty();
  ops.resize(has_ops ? rows + size : 0, runtime::Op::Insert);
  for (size_t i = 0; i < pieces_.size() && size > 0; ++i) {
    const FieldBlock block{text, {rows_.data(), size}, 2 * i, begin >= FieldBlock::kLookBehind};
    const KeyRole role = pieces_[i].role;
    size = role.output == KeyRole::kNoOutput ? check_unwanted(block)
                                             : convert(block, outputs_[role.output]);
    size = role.is_op ? std::min(size, convert_ops(block, &ops[rows])) : size;
  }
  ops.resize(has_ops ? rows + size : 0);
  for (JsonOutput& output : outputs_) {
    output.builder.truncate(rows + size);
    while (output.builder.size() < rows + size) {
      output.builder.append_null();
    }
  }
  arena_.clear();
  stride_ =
      std::clamp<size_t>(size == most ? std::max(stride_, 2 * size) : 2 * size, 1, kBlockRows);
  return size;
}

bool FlatReader::match(const char* text, RecordSpan object, uint32_t* separators) const {
  const char* at = text + object.begin;
  const char* const end = text + object.end;
  for (const Piece& piece : pieces_) {
    if (!has_prefix(at, end, piece.lead)) {
      return false;
    }
    at += piece.lead.size();
    *separators++ = at - text - 1;
    at = value_end(at);
    if (at == nullptr || at > end) {
      return false;
    }
    *separators++ = at - text;
  }
  return at + rest_.size() == end && has_prefix(at, end, rest_);
}

size_t FlatReader::convert(const FieldBlock& block, JsonOutput& output) {
  if (output.parser.type().id == TypeId::Varchar) {
    return convert_text(block, output.builder);
  }
  size_t good = 0;
  const bool is_plain = with_plain_reader(output.parser, '.', [&](const auto& read) {
    good = convert_plain(block, read, output);
    return true;
  });
  return is_plain ? good : convert_others(block, output);
}

template <typename Reader>
size_t FlatReader::convert_plain(const FieldBlock& block, const Reader& read, JsonOutput& output) {
  using Value = Reader::Value;
  const size_t size = block.rows.size();
  auto* const values = reinterpret_cast<Value*>(output.builder.extend(size));
  const bool strings_have_point = output.parser.plain_mark() == '.';
  const bool may_be_bare = has_bare_form(output.parser.type());
  size_t good = size;
  for_each_row(read_by_vectors(block, read, values), size, [&](size_t row) {
    const std::string_view token = block[row];
    const bool was_read = is_string(token)
                              ? strings_have_point && read(inside_quotes(token), values[row])
                              : may_be_bare && read(token, values[row]);
    if (!was_read && token == "null") {
      output.builder.validity_of_last(size)[row] = 0;
    } else if (!was_read) {
      good = std::min(good, row);
    }
  });
  return good;
}

size_t FlatReader::convert_others(const FieldBlock& block, JsonOutput& output) {
  for (size_t row = 0; row < block.rows.size(); ++row) {
    const std::string_view token = block[row];
    std::optional<Datum> value;
    if (output.parser.type().is_json()) {
      const bool is_value = is_string(token) || (token != "null" && json::is_bare_token(token));
      value = is_value ? std::optional(Datum::of_bytes(token)) : std::nullopt;
    } else if (is_string(token)) {
      value = output.parser.parse(inside_quotes(token), arena_);
    }
    if (!value && token != "null") {
      return row;
    }
    output.builder.append_datum(value);
  }
  return block.rows.size();
}

}  // namespace tenon::io
