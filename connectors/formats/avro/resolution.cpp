#include "connectors/formats/avro/resolution.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/nested_type.h"
#include "connectors/formats/avro/column_types.h"
#include "connectors/formats/avro/wire.h"

namespace tenon::io::avro {
namespace {

using Action = Step::Action;

/// The specification's promotions, the nearest first.
std::vector<std::string> promotions_of(Kind kind) {
  switch (kind) {
    case Kind::Int:
      return {"long", "float", "double"};
    case Kind::Long:
      return {"float", "double"};
    case Kind::Float:
      return {"double"};
    case Kind::String:
      return {"bytes"};
    case Kind::Bytes:
      return {"string"};
    default:
      return {};
  }
}

std::optional<size_t> field_named(const Schema& fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& field) { return same_name(field.name, name); });
  return found == fields.end() ? std::nullopt : std::optional(found - fields.begin());
}

bool has_alias(const Member& member, std::string_view name) {
  return std::ranges::any_of(member.aliases,
                             [&](const std::string& alias) { return same_name(alias, name); });
}

/// A field may have been renamed before the reader's schema, or after it.
std::optional<size_t> find_written(const Node& writer, const std::vector<std::string>& names,
                                   const std::string& wanted, const Member* reader) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (same_name(names[i], wanted)) {
      return i;
    }
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if ((reader != nullptr && has_alias(*reader, names[i])) ||
        has_alias(writer.members[i], wanted)) {
      return i;
    }
  }
  return std::nullopt;
}

/// The reader's type for a value of `writer`, out of its union if it is in one; or null.
const Node* counterpart(const Node& writer, const Node* reader) {
  if (reader == nullptr || reader->without_null().kind != Kind::Union) {
    return reader != nullptr && reader->without_null().kind == writer.kind ? &reader->without_null()
                                                                           : nullptr;
  }
  const auto found = std::ranges::find_if(reader->parts, [&](const Node* branch) {
    return branch->kind == writer.kind && branch_name(*branch) == branch_name(writer);
  });
  return found == reader->parts.end() ? nullptr : *found;
}

class Resolver {
 public:
  explicit Resolver(bool is_exact) : is_exact_(is_exact) {}

  /// `reader` may be null.
  Step step_for(const Node& writer, const Node* reader, const Type& type) {
    const bool reads_choice = reader != nullptr && is_choice(*reader);
    if (writer.kind != Kind::Union) {
      return reads_choice ? branch_step(writer, branch_name(writer), reader, type)
                          : value_step(writer, reader, type);
    }
    Step step{.action = Action::Union, .node = &writer};
    std::vector<std::string> names(writer.parts.size());
    std::ranges::transform(writer.parts, names.begin(),
                           [](const Node* branch) { return branch_name(*branch); });
    const bool has_fields = reads_choice || is_choice(writer);
    step.parts.reserve(names.size());
    for (const std::string& name : distinct_names(names)) {
      const Node& branch = *writer.parts[step.parts.size()];
      step.parts.push_back(has_fields ? branch_step(branch, name, reader, type)
                                      : value_step(branch, reader, type));
    }
    return step;
  }

  RowPlan record_plan(const Node& writer, const Reading& reading) {
    parts_.add(writer.members.size());
    RowPlan plan{.step = {.action = Action::Record, .node = &writer}};
    std::vector<Step>& steps = plan.step.parts;
    steps.reserve(writer.members.size());
    for (const Member& member : writer.members) {
      steps.push_back({.node = member.type});
    }
    const std::vector<std::string> names = member_names(writer);
    for (size_t place = 0; place < reading.columns.size(); ++place) {
      if (!reading.wanted[place]) {
        continue;
      }
      const Field& column = reading.columns[place];
      const Member* reader = reading.find_member(column.name);
      const std::optional<size_t> index = find_written(writer, names, column.name, reader);
      if (!index) {
        plan.absent.push_back(place);
        continue;
      }
      if (steps[*index].action != Action::Skip) {
        throw Damage(fmt::format("the field \"{}\" is wanted under two of its names",
                                 printable(names[*index])));
      }
      steps[*index] =
          step_for(*steps[*index].node, reader != nullptr ? reader->type : nullptr, column.type);
      steps[*index].place = place;
    }
    return plan;
  }

  Step missing_step(const Member& reader, const Field& field) {
    if (!reader.fallback) {
      return {.action = Action::Refuse,
              .text = fmt::format("the writer's schema lacks \"{}\", and the reader's has no "
                                  "default for it",
                                  printable(field.name))};
    }
    parts_.add(reader.fallback->size() / kBytesPerPart);
    return {.action = Action::Default,
            .parts = {step_for(*reader.type, reader.type, field.type)},
            .text = *reader.fallback};
  }

 private:
  static constexpr size_t kBytesPerPart = 256;

  Step branch_step(const Node& writer, const std::string& name, const Node* reader,
                   const Type& type) {
    if (writer.kind == Kind::Null || !is_struct(type)) {
      return value_step(writer, reader, type);
    }
    const Schema& fields = type.nested->children;
    std::optional<size_t> place = field_named(fields, name);
    for (const std::string& wider : promotions_of(writer.kind)) {
      place = place ? place : field_named(fields, wider);
    }
    if (!place) {
      // A union may have grown around the record that the reader knows.
      const Node* known = counterpart(writer, reader);
      const bool is_known = known != nullptr && branch_name(*known) == branch_name(writer);
      return is_known || !is_exact_ ? value_step(writer, reader, type) : mismatch(writer, type);
    }
    Step inner = value_step(writer, reader, fields[*place].type);
    inner.place = *place;
    Step step{.action = Action::Branch, .type = type};
    step.parts.push_back(std::move(inner));
    return step;
  }

  /// Of anything but a union.
  Step value_step(const Node& writer, const Node* any_reader, const Type& type) {
    parts_.add();
    if (writer.kind == Kind::Null) {
      return {.action = Action::Null};
    }
    const bool is_collection = writer.kind == Kind::Array || writer.kind == Kind::Map;
    const bool has_parts = is_collection || writer.kind == Kind::Record;
    if (type.is_json() || (has_parts && type.id == TypeId::Varchar && !is_exact_)) {
      const bool holds_json = writer.kind == Kind::String && !is_exact_;
      return {.action = holds_json ? Action::Cast : Action::Json, .node = &writer, .type = type};
    }
    const Node* reader = counterpart(writer, any_reader);
    if (writer.kind == Kind::Record && is_struct(type)) {
      return struct_step(writer, reader, type);
    }
    if (is_collection && (writer.kind == Kind::Array ? is_list(type) : has_text_keys(type))) {
      Step step{.action = is_list(type) ? Action::List : Action::Map, .type = type};
      step.parts.push_back(step_for(*writer.parts[0],
                                    reader != nullptr ? reader->parts[0] : nullptr,
                                    type.nested->children.back().type));
      return step;
    }
    return has_parts || type.nested
               ? mismatch(writer, type)
               : Step{.action = scalar_action(writer, type), .node = &writer, .type = type};
  }

  static bool has_text_keys(const Type& type) {
    return is_map(type) && type.nested->children[0].type.id == TypeId::Varchar;
  }

  static Step mismatch(const Node& writer, const Type& type) {
    return {.action = Action::Refuse,
            .text = fmt::format("the writer's {} cannot be read as {}",
                                printable(branch_name(writer)), printable(type.name()))};
  }

  Step struct_step(const Node& writer, const Node* reader, const Type& type) {
    const Schema& fields = type.nested->children;
    const Reading reading{.columns = fields,
                          .wanted = std::vector(fields.size(), true),
                          .find_member = [reader](const std::string& name) {
                            return reader != nullptr ? reader->member(name) : nullptr;
                          }};
    RowPlan plan = record_plan(writer, reading);
    if (reader == nullptr && plan.absent.size() == fields.size()) {
      return mismatch(writer, type);
    }
    for (const size_t place : plan.absent) {
      if (const Member* member = reading.find_member(fields[place].name)) {
        plan.step.parts.emplace_back(missing_step(*member, fields[place])).place = place;
      }
    }
    plan.step.type = type;
    return std::move(plan.step);
  }

  Action scalar_action(const Node& writer, const Type& type) const {
    const Type own = scalar_type(writer);
    const bool is_wider_decimal = own.id == TypeId::Decimal && type.id == TypeId::Decimal &&
                                  own.scale == type.scale && own.width <= type.width;
    if (own == type || is_wider_decimal ||
        (own.id == TypeId::TimestampTz && type.id == TypeId::Timestamp)) {
      return writer.logical == Logical::None ? Action::Plain : Action::Scalar;
    }
    const bool is_whole = writer.kind == Kind::Int || writer.kind == Kind::Long;
    if (type == plain_type(writer.kind) || (is_whole && type.id == TypeId::BigInt) ||
        (writer.kind == Kind::String && type.id == TypeId::Blob)) {
      return Action::Plain;
    }
    if ((is_whole || writer.kind == Kind::Float) && type.is_floating()) {
      return Action::Promote;
    }
    return is_exact_ ? Action::ExactCast : Action::Cast;
  }

  bool is_exact_;
  PartCount parts_;
};

}  // namespace

RowPlan resolve(const Node& writer, const Reading& reading) {
  Resolver resolver(reading.is_exact);
  const Node& record = writer.without_null();
  if (record.kind == Kind::Record && !record.members.empty()) {
    RowPlan plan = resolver.record_plan(record, reading);
    if (&record != &writer) {
      std::vector<Step> branches(writer.parts.size(), {.action = Action::Null});
      branches[writer.parts[0] == &record ? 0 : 1] = std::move(plan.step);
      plan.step = {.action = Action::Union, .node = &writer, .parts = std::move(branches)};
    }
    return plan;
  }
  RowPlan plan{.step = {.action = Action::Record, .parts = {{.node = &writer}}}};
  for (size_t place = 0; place < reading.columns.size(); ++place) {
    if (reading.wanted[place] && place == reading.lone_column) {
      plan.step.parts[0] = resolver.step_for(writer, nullptr, reading.columns[place].type);
      plan.step.parts[0].place = place;
    } else if (reading.wanted[place]) {
      plan.absent.push_back(place);
    }
  }
  return plan;
}

Step default_step(const Member& reader, const Field& column, bool is_exact) {
  return Resolver(is_exact).missing_step(reader, column);
}

}  // namespace tenon::io::avro
