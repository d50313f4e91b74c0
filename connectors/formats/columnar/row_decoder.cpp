#include "connectors/formats/columnar/row_decoder.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include "common/arrow/field_layout.h"
#include "common/error.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/convert.h"
#include "common/text_pool.h"
#include "connectors/uneven_files.h"

namespace tenon::io {
namespace {

constexpr size_t kLongestShownValue = 80;

[[noreturn]] void fail_value(const Field& field, std::string_view text, std::string_view fault) {
  throw Error(ErrorKind::Input, fmt::format("column \"{}\": '{}{}' {}", printable(field.name),
                                            printable(text.substr(0, kLongestShownValue)),
                                            text.size() > kLongestShownValue ? "..." : "", fault));
}

bool has_column(const Schema& columns, std::string_view name) {
  return std::ranges::any_of(columns,
                             [&](const Field& each) { return same_name(each.name, name); });
}

/// Warns of each field, at any depth, that `found` has and `kept` lacks.
void warn_of_later_fields(const Field& found, const Type& kept, std::string_view path,
                          Warnings& warnings) {
  if (!found.type.nested || !kept.nested) {
    return;
  }
  const Schema& known = kept.nested->children;
  const bool by_name = kept.nested->kind == NestedType::Kind::Struct;
  for (size_t i = 0; i < found.type.nested->children.size(); ++i) {
    const Field& child = found.type.nested->children[i];
    const Field part{by_name ? found.name + '.' + child.name : found.name, child.type};
    const auto is_it = [&](const Field& each) { return same_name(each.name, child.name); };
    const size_t place = by_name ? std::ranges::find_if(known, is_it) - known.begin() : i;
    if (place < known.size()) {
      warn_of_later_fields(part, known[place].type, path, warnings);
      continue;
    }
    warnings.add("later field", part.name, [&] {
      return fmt::format("{} has the field \"{}\", which is left out since the first file lacks it",
                         printable(path), printable(part.name));
    });
  }
}

size_t find_column(const Schema& columns, const std::string& name, const std::string& relation) {
  std::vector<std::string> names;
  const auto is_named = [&](const Field& column) { return same_name(column.name, name); };
  const auto found = std::ranges::find_if(columns, is_named);
  if (found != columns.end()) {
    return found - columns.begin();
  }
  for (const Field& column : columns) {
    names.push_back(column.name);
  }
  const std::string nearest = suggest_name(name, names);
  throw Error(
      ErrorKind::Input,
      fmt::format("there is no column \"{}\", which \"{}\" needs", printable(name), relation), {},
      nearest.empty() ? std::string(kUnionHint) : nearest);
}

bool is_ascii(std::string_view text) {
  uint64_t seen = 0;
  size_t i = 0;
  for (; i + sizeof seen <= text.size(); i += sizeof seen) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + i, sizeof word);
    seen |= word;
  }
  for (; i < text.size(); ++i) {
    seen |= static_cast<uint8_t>(text[i]);
  }
  return (seen & 0x8080'8080'8080'8080) == 0;
}

void check_utf8(const Field& field, const Column& column, size_t rows) {
  if (is_ascii({column.values + column.offsets[0], column.values + column.offsets[rows]})) {
    return;
  }
  for (size_t row = 0; row < rows; ++row) {
    if (!column.is_null(row) && !arrow::util::ValidateUTF8(column.bytes_at(row))) {
      fail_value(field, column.bytes_at(row), "is not valid UTF-8");
    }
  }
}

/// Only the rows that use a bad entry are bad, so such a dictionary is expanded.
bool has_valid_entries(const TextPool& pool) {
  const Column& entries = pool.entries;
  const auto is_valid = [&](size_t entry) {
    return arrow::util::ValidateUTF8(entries.bytes_at(entry));
  };
  return is_ascii(
             {entries.values + entries.offsets[0], entries.values + entries.offsets[pool.count]}) ||
         std::ranges::all_of(std::views::iota(size_t{0}, pool.count), is_valid);
}

bool comes_before(Storage storage, Datum left, Datum right) {
  if (storage == Storage::Bytes) {
    return left.bytes() < right.bytes();
  }
  // The sign goes to the top.
  const size_t spare = 64 - (8 * size_of(storage));
  return static_cast<int64_t>(left.low << spare) < static_cast<int64_t>(right.low << spare);
}

std::vector<runtime::Op> parse_ops(const Field& field, const Column& column, size_t rows) {
  std::vector<runtime::Op> ops(rows, runtime::Op::Insert);
  for (size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) {
      continue;
    }
    const std::optional<runtime::Op> op = runtime::parse_op(column.bytes_at(row));
    if (!op) {
      fail_value(field, column.bytes_at(row), "is none of +I, -U, +U and -D");
    }
    ops[row] = *op;
  }
  return ops;
}

}  // namespace

RowDecoder::RowDecoder(const Schema& file_columns, const ReadRequest& request,
                       const TextOptions& options, const std::string& relation,
                       std::string_view path)
    : column_count_(request.columns.size()) {
  const std::string& op_column = options.op_column;
  arrow::util::InitializeUTF8();
  const auto target_of = [&](const Field& field, size_t index) {
    Target target{field, index, find_column(file_columns, field.name, relation)};
    target.source_type = file_columns[target.source].type;
    if (target.source_type != field.type) {
      target.conversion = find_conversion(target.source_type, field.type);
      if (!target.conversion) {
        throw Error(ErrorKind::Input,
                    fmt::format("column \"{}\" is {}, which cannot be read as the {} of \"{}\"",
                                printable(field.name), target.source_type.name(), field.type.name(),
                                relation));
      }
    }
    return target;
  };
  for (size_t i = 0; i < column_count_; ++i) {
    const bool is_wanted = request.wanted.empty() || request.wanted[i];
    if (options.union_by_name && !has_column(file_columns, request.columns[i].name)) {
      if (is_wanted) {
        absent_.push_back({request.columns[i], i});
      }
      continue;
    }
    // A declaration is a promise about every column; what the first file happened to have is not.
    if (is_wanted || !request.inferred) {
      Target target = target_of(request.columns[i], i);
      if (is_wanted && request.inferred) {
        warn_of_later_fields(file_columns[target.source], target.field.type, path,
                             *options.warnings);
      }
      if (is_wanted) {
        target.is_carried = !target.conversion && i < request.carried.size() && request.carried[i];
        selection_.push_back(static_cast<int>(target.source));
        targets_.push_back(std::move(target));
      }
    }
  }
  if (!op_column.empty()) {
    op_ = target_of({op_column, TypeId::Varchar}, 0);
    selection_.push_back(static_cast<int>(op_->source));
  }
  for (const Field& column : request.inferred ? file_columns : Schema()) {
    if (!has_column(request.columns, column.name) && !same_name(column.name, op_column)) {
      warn_of_later_column(*options.warnings, path, column.name);
    }
  }
  std::ranges::sort(selection_);
  selection_.erase(std::ranges::unique(selection_).begin(), selection_.end());
}

void RowDecoder::bind(const ArrowSchema& schema) {
  const auto renumber = [this](Target& target) {
    target.source =
        std::ranges::lower_bound(selection_, static_cast<int>(target.source)) - selection_.begin();
  };
  std::ranges::for_each(targets_, renumber);
  if (op_) {
    renumber(*op_);
  }
  Schema found = arrow_c::import_schema(schema);
  for (Target& target : targets_) {
    // By themselves, Arrow's nanoseconds are read as microseconds.
    const Type& type = target.field.type;
    if (has_part(type, [](const Type& part) { return part.id == TypeId::TimestampNs; }) &&
        arrow_c::bind_field(*schema.children[target.source], type)) {
      found[target.source].type = type;
      target.conversion = nullptr;
    }
  }
  importer_.emplace(schema, found, "");

  // Views are not worth keeping, as each would have to be checked.
  std::vector<bool> carried(selection_.size());
  for (const Target& target : targets_) {
    carried[target.source] = target.is_carried && (!op_ || op_->source != target.source) &&
                             schema.children[target.source]->dictionary != nullptr;
  }
  importer_->carry(std::move(carried));
}

bool RowDecoder::is_outside(const arrow_c::SharedArray& extremes,
                            std::span<const ColumnBounds> bounds) const {
  const Batch known = importer_->import(extremes, 0, 2);
  return std::ranges::any_of(bounds, [&](const ColumnBounds& wanted) {
    const auto target = std::ranges::find(targets_, wanted.column, &Target::index);
    if (target == targets_.end() || target->conversion) {
      return false;
    }
    const Storage storage = target->field.type.storage();
    const std::optional<Datum> least = known.columns[target->source].datum_at(0);
    const std::optional<Datum> most = known.columns[target->source].datum_at(1);
    return (most && wanted.least && comes_before(storage, *most, wanted.least->datum())) ||
           (least && wanted.most && comes_before(storage, wanted.most->datum(), *least));
  });
}

runtime::Event RowDecoder::decode(const arrow_c::SharedArray& array, size_t begin,
                                  size_t count) const {
  const Batch source = importer_->import(array, begin, count);
  runtime::Event event{.kind = runtime::EventKind::Rows, .batch = {.rows = source.rows}};
  event.batch.columns.resize(column_count_);
  for (const Target& target : targets_) {
    event.batch.columns[target.index] =
        decode_column(target, source.columns[target.source], source.rows);
  }
  for (const Target& target : absent_) {
    event.batch.columns[target.index] = repeated(Value(target.field.type), source.rows);
  }
  if (op_) {
    const Column ops = decode_column(*op_, source.columns[op_->source], source.rows);
    event.ops = parse_ops(op_->field, ops, source.rows);
  }
  return event;
}

Column RowDecoder::decode_column(const Target& target, const Column& source, size_t rows) {
  if (source.pool != nullptr && has_valid_entries(*source.pool)) {
    return source;
  }
  Column column = with_offsets(source, rows);
  if (target.conversion) {
    ColumnBuilder builder(target.field.type.storage());
    builder.reserve(rows);
    Arena arena;
    for (size_t row = 0; row < rows; ++row) {
      const std::optional<Datum> value = source.datum_at(row);
      const std::optional<Datum> converted = value ? target.conversion(*value, arena) : value;
      if (value && !converted) {
        fail_value(target.field, format_value(target.source_type, *value),
                   fmt::format("does not fit the declared {}", target.field.type.name()));
      }
      builder.append_datum(converted);
      arena.clear();
    }
    column = builder.finish();
  }
  if (target.field.type.id == TypeId::Varchar || target.field.type.id == TypeId::Json) {
    check_utf8(target.field, column, rows);
  }
  return column;
}

}  // namespace tenon::io
