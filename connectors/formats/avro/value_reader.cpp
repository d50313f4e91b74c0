#include "connectors/formats/avro/value_reader.h"

#include <memory>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_encoding.h"
#include "common/text/convert.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/formats/avro/column_types.h"
#include "connectors/formats/avro/json_text.h"
#include "connectors/formats/avro/scalars.h"

namespace tenon::io::avro {
namespace {

template <typename Floating>
Datum promoted(const Node& node, Datum value) {
  return Datum::of(node.kind == Kind::Float ? static_cast<Floating>(value.as<float>())
                                            : static_cast<Floating>(value.as<int64_t>()));
}

}  // namespace

void ValueReader::read_row(const Step& plan, Cursor& in, const Schema& columns,
                           std::span<Cell> row) {
  if (plan.action == Step::Action::Union) {
    read_row(plan.parts[in.read_index(plan.parts.size())], in, columns, row);
    return;
  }
  height_ = 0;
  in.spend(plan.node != nullptr ? plan.parts.size() : 0);
  for (const Step& step : plan.parts) {
    if (step.action == Step::Action::Skip) {
      skip_value(*step.node, in);
      continue;
    }
    try {
      row[step.place] = read(step, in);
    } catch (const Damage& damage) {
      throw Damage(
          fmt::format("column \"{}\": {}", printable(columns[step.place].name), damage.what()));
    }
  }
}

Cell ValueReader::read(const Step& step, Cursor& in) {
  using enum Step::Action;
  switch (step.action) {
    case Plain:
      return read_plain(*step.node, in);
    case Scalar:
      return read_scalar(*step.node, in, arena_);
    case Union:
      return read(step.parts[in.read_index(step.parts.size())], in);
    case Promote: {
      const Datum value = read_plain(*step.node, in);
      return step.type.id == TypeId::Float ? promoted<float>(*step.node, value)
                                           : promoted<double>(*step.node, value);
    }
    case Cast:
    case ExactCast:
      return cast(step, read_scalar(*step.node, in, arena_));
    case Json:
      return read_json(step, in);
    case Record:
    case Branch:
      return read_struct(step, in);
    case List:
    case Map:
      return read_items(step, in);
    case Default: {
      in.spend_on_text(step.text.size());
      Cursor fallback(step.text);
      return read(step.parts[0], fallback);
    }
    case Refuse:
      throw Damage(step.text);
    case Skip:
      skip_value(*step.node, in);
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

Cell ValueReader::read_struct(const Step& step, Cursor& in) {
  const size_t first = height_;
  const size_t fields = step.type.nested->children.size();
  // A union of many records has a wide STRUCT for values of a few bytes.
  in.spend(step.parts.size() + (fields / 8));
  for (size_t i = 0; i < fields; ++i) {
    push(std::nullopt);
  }
  for (const Step& part : step.parts) {
    // The stack may move while a part is read.
    if (const Cell item = read(part, in)) {
      items()[first + part.place] = item;
    }
  }
  return pop_nested(step.type, first);
}

Cell ValueReader::read_items(const Step& step, Cursor& in) {
  const size_t first = height_;
  in.read_items([&] {
    if (step.action == Step::Action::Map) {
      push(Datum::of_bytes(read_string(in)));
    }
    push(read(step.parts[0], in));
  });
  return pop_nested(step.type, first);
}

Cell ValueReader::read_json(const Step& step, Cursor& in) {
  json_.clear();
  append_json(*step.node, in, JsonStyle::Sql, arena_, json_);
  return Datum::of_bytes(arena_.copy(json_));
}

Cell ValueReader::cast(const Step& step, Datum value) {
  const Type own = scalar_type(*step.node);
  const std::string_view text =
      own.is_bytes() ? value.bytes() : arena_.copy(format_value(own, value));
  const Cell cell = is_utf8(text) ? parse_value(step.type, text, arena_) : std::nullopt;
  if (!cell || (step.action == Step::Action::ExactCast && format_value(step.type, *cell) != text)) {
    throw Damage(
        fmt::format("the {} {} cannot be read as {}", own.name(), excerpt(text), step.type.name()));
  }
  return cell;
}

void ValueReader::push(Cell item) {
  stack_.reserve((height_ + 1) * sizeof(Cell), height_ * sizeof(Cell));
  std::construct_at(items() + height_++, item);
}

Cell ValueReader::pop_nested(const Type& type, size_t first) {
  const NestedItems parts(items() + first, std::exchange(height_, first) - first);
  return Datum::of_bytes(encode_nested(*type.nested, parts, arena_));
}

}  // namespace tenon::io::avro
