#include <algorithm>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "binder/nested_typing.h"
#include "binder/typing.h"
#include "binder/typing/node.h"
#include "common/names.h"
#include "common/nested_type.h"

namespace tenon {
namespace {

ExprPtr field_of_struct(ExprPtr operand, std::string_view name, Span span) {
  std::vector<std::string> names;
  for (const Field& field : operand->type.nested->children) {
    if (same_name(field.name, name)) {
      return presented(typing::finish({.kind = ExprKind::StructField,
                                       .type = field.type,
                                       .args = {std::move(operand)},
                                       .span = span,
                                       .field = static_cast<uint32_t>(names.size())}));
    }
    names.push_back(field.name);
  }
  throw Error(ErrorKind::Binder,
              fmt::format("{} has no field \"{}\"", operand->type.name(), printable(name)), span,
              suggest_name(name, names));
}

std::string path_of_key(std::string_view key) {
  std::string path = "$.\"";
  for (const char c : key) {
    path.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  }
  return path + '"';
}

}  // namespace

ExprPtr presented(ExprPtr value) {
  const Type type = typing::seen_type(value->type);
  return type.id == value->type.id ? value : make_cast(std::move(value), type, CastKind::Implicit);
}

ExprPtr as_stored(const ExprPtr& value) {
  const bool presents = value->kind == ExprKind::Cast && value->implicit &&
                        typing::seen_type(value->args[0]->type) == value->type &&
                        value->type.id != TypeId::Nested;
  return presents ? value->args[0] : value;
}

void store_if_alike(std::span<ExprPtr> values) {
  const auto typed =
      std::ranges::find_if(values, [](const ExprPtr& value) { return as_stored(value) != value; });
  if (typed == values.end()) {
    return;
  }
  const Type type = as_stored(*typed)->type;
  const auto is_json_string = [&](const ExprPtr& value) {
    return type.id == TypeId::LooseJson && value->literal && value->type.id == TypeId::Varchar;
  };
  const auto is_alike = [&](const ExprPtr& value) {
    return value->type.id == TypeId::Null || as_stored(value)->type == type ||
           is_json_string(value);
  };
  if (std::ranges::all_of(values, is_alike)) {
    for (ExprPtr& value : values) {
      value = is_json_string(value) ? make_cast(value, type, CastKind::Implicit) : as_stored(value);
    }
  }
}

ExprPtr make_output(const ExprPtr& value, bool writes_json) {
  ExprPtr stored = as_stored(make_result(value));
  const Type type = map_leaves(stored->type, [&](const Type& leaf) {
    return leaf.id != TypeId::LooseJson ? leaf : writes_json ? TypeId::Json : TypeId::Varchar;
  });
  return make_cast(std::move(stored), type, CastKind::Implicit);
}

ExprPtr make_keyed_aggregate(const Expr& call, std::vector<ExprPtr> keys) {
  Expr node = call;
  node.type = map_leaves(call.type, typing::seen_type);
  node.args = std::move(keys);
  return typing::finish(std::move(node));
}

ExprPtr make_struct(std::span<const std::string> names, std::vector<ExprPtr> values, Span span) {
  Schema fields;
  std::unordered_set<std::string> seen;
  for (ExprPtr& value : values) {
    const std::string& name = names[fields.size()];
    if (name.empty() || !seen.insert(lower_ascii(name)).second) {
      throw Error(ErrorKind::Binder, "each field of a STRUCT needs a name of its own", value->span);
    }
    value = as_stored(value);
    fields.push_back({name, value->type});
  }
  return typing::call_as("struct_pack", std::move(values), struct_type(std::move(fields)), span);
}

ExprPtr make_struct_field(ExprPtr operand, std::string_view name, Span span) {
  if (is_struct(operand->type)) {
    return field_of_struct(std::move(operand), name, span);
  }
  if (is_map(operand->type)) {
    return make_subscript(std::move(operand), make_string_literal(name, span), span);
  }
  if (as_stored(operand)->type.is_json()) {
    return make_subscript(std::move(operand), make_string_literal(path_of_key(name), span), span);
  }
  throw Error(
      is_kind(operand->type, NestedType::Kind::Union) ? ErrorKind::Unsupported : ErrorKind::Binder,
      fmt::format("cannot read field \"{}\" of {}, which is not a STRUCT, a MAP or JSON",
                  printable(name), operand->type.name()),
      span, is_list(operand->type) ? "take an element first, with [1] or unnest" : "");
}

ExprPtr make_subscript(ExprPtr operand, ExprPtr index, Span span) {
  if (is_struct(operand->type)) {
    if (index->kind != ExprKind::Constant || index->type.id != TypeId::Varchar ||
        index->constant.is_null()) {
      throw Error(ErrorKind::Binder, "the subscript of a STRUCT must be the name of a field",
                  index->span);
    }
    return field_of_struct(std::move(operand), index->constant.datum().bytes(), span);
  }
  const std::string_view function = is_map(operand->type)                ? "map_extract_value"
                                    : as_stored(operand)->type.is_json() ? "json_extract"
                                                                         : "array_extract";
  return make_call(function, {std::move(operand), std::move(index)}, span);
}

ExprPtr make_json_reading(std::string_view name, std::vector<ExprPtr> args, const Type& type,
                          Span span) {
  return typing::call_as(name, std::move(args), type, span);
}

ExprPtr make_list_argument(ExprPtr value, std::string_view function) {
  if (is_list(value->type)) {
    return value;
  }
  if (value->type.id != TypeId::Null && !value->untyped) {
    const bool is_json = as_stored(value)->type.is_json();
    throw Error(ErrorKind::Binder,
                fmt::format("{} takes a list, not {}", function, value->type.name()), value->span,
                is_json ? "cast the JSON array to a list, such as VARCHAR[] or JSON[]" : "");
  }
  const Type type = list_type(value->type);
  return make_cast(std::move(value), type, CastKind::Implicit);
}

ExprPtr make_parameter(ExprKind kind, uint32_t lambda, const Expr& list, std::string name) {
  const Type type = kind == ExprKind::Place ? TypeId::BigInt : element_of(list.type);
  if (type.id == TypeId::Null) {
    return make_null();
  }
  return typing::finish({.kind = kind, .type = type, .label = std::move(name), .field = lambda});
}

ExprPtr make_lambda(ExprKind kind, uint32_t lambda, ExprPtr list, ExprPtr body, std::string names,
                    Span span) {
  body = kind == ExprKind::Filter ? make_condition(std::move(body)) : as_stored(body);
  return typing::finish(
      {.kind = kind,
       .type = list_type(kind == ExprKind::Filter ? element_of(list->type) : body->type),
       .args = {std::move(list), std::move(body)},
       .span = span,
       .label = std::move(names),
       .field = lambda});
}

}  // namespace tenon
