#include "binder/resolve/nested_calls.h"

#include <algorithm>
#include <memory>
#include <span>

#include <fmt/ranges.h>

#include "binder/nested_typing.h"
#include "binder/resolve/errors.h"
#include "binder/resolve/expressions.h"
#include "binder/resolve/type_names.h"
#include "binder/resolve/unnests.h"
#include "binder/typing.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/json_node.h"
#include "frontend/nodes.h"

namespace tenon::resolve {
namespace {

/// The fields of a STRUCT that is being put together.
class Fields {
 public:
  void add_all(const ExprPtr& whole, std::string_view function) {
    if (!is_struct(whole->type)) {
      fail(whole->span, "{} takes a STRUCT here, not {}", function, whole->type.name());
    }
    for (const Field& field : whole->type.nested->children) {
      add(field.name, make_struct_field(whole, field.name, whole->span), false);
    }
  }

  void add(const std::string& name, ExprPtr value, bool replaces) {
    const auto own = std::ranges::find_if(
        names_, [&](const std::string& each) { return same_name(each, name); });
    if (replaces && own != names_.end()) {
      *own = name;
      values_[own - names_.begin()] = std::move(value);
    } else {
      names_.push_back(name);
      values_.push_back(std::move(value));
    }
  }

  ExprPtr finish(Span span) { return make_struct(names_, std::move(values_), span); }

 private:
  std::vector<std::string> names_;
  std::vector<ExprPtr> values_;
};

/// `whole` says how many of the first arguments are STRUCTs, which give all of their fields.
ExprPtr bind_struct_call(const ast::Expr& call, std::span<const ExprPtr> args, size_t whole) {
  if (args.size() < whole + (call.text == "struct_concat" ? 0 : 1) || args.empty()) {
    fail(call.span, "{} has too few arguments", call.text);
  }
  Fields fields;
  for (const ExprPtr& arg : args.first(whole)) {
    fields.add_all(arg, call.text);
  }
  const size_t receivers = args.size() - call.args.size();
  for (size_t index = whole; index < args.size(); ++index) {
    const ast::Expr& written = index < receivers ? call : *call.args[index - receivers];
    if (written.kind != ast::ExprKind::Named && written.kind != ast::ExprKind::Column &&
        index >= receivers) {
      fail_with_hint(written.span, "write name := value", "this argument of {} needs a name",
                     call.text);
    }
    fields.add(written.kind == ast::ExprKind::Named ? written.text : written.path.back(),
               args[index], call.text == "struct_update");
  }
  return fields.finish(call.span);
}

/// `{"id": "INTEGER", "tags": ["VARCHAR"]}`
Type type_spelled_by(JsonNode node, Span span) {
  Schema children;
  if (node.is_array() || node.is_object()) {
    node.for_each([&](std::string_view key, JsonNode child) {
      const auto is_taken = [&](const Field& field) { return same_name(field.name, key); };
      if (node.is_object() && (key.empty() || std::ranges::any_of(children, is_taken))) {
        fail(span, "each key of this structure needs a name of its own");
      }
      children.push_back({std::string(key), type_spelled_by(child, span)});
    });
  }
  if (node.is_array() && children.size() == 1) {
    return list_type(children[0].type);
  }
  if (node.is_object() && !children.empty()) {
    return struct_type(std::move(children));
  }
  if (node.kind() != JsonNode::Kind::String) {
    fail_with_hint(span, R"(write it like '{"id": "INTEGER", "tags": ["VARCHAR"]}')",
                   "this structure spells no type");
  }
  return type_named(node.text(), span);
}

ExprPtr bind_json_reading(const ast::Expr& call, const std::vector<ExprPtr>& args) {
  if (args.size() != 2 || args[1]->kind != ExprKind::Constant || args[1]->constant.is_null() ||
      (args[1]->type.id != TypeId::Varchar && args[1]->type.id != TypeId::Json)) {
    fail(call.span, "{} takes JSON and a constant structure", call.text);
  }
  std::shared_ptr<void> holder;
  const auto structure = parse_json(args[1]->constant.datum().bytes(), holder);
  if (!structure) {
    fail(args[1]->span, "the structure is {}", structure.error());
  }
  return make_json_reading(call.text, args, type_spelled_by(*structure, args[1]->span), call.span);
}

}  // namespace

ExprPtr bind_nested_call(const ast::Expr& call, const std::vector<ExprPtr>& args,
                         const Names& names) {
  const std::string& name = call.text;
  if (name == "struct_pack" || name == "struct_insert" || name == "struct_update") {
    return bind_struct_call(call, args, name == "struct_pack" ? 0 : 1);
  }
  if (name == "struct_concat") {
    return bind_struct_call(call, args, args.size());
  }
  const std::string_view stem =
      name.ends_with("_strict") ? std::string_view(name).substr(0, name.rfind('_')) : name;
  if (stem == "from_json" || stem == "json_transform") {
    return bind_json_reading(call, args);
  }
  if (!is_unnest(call)) {
    return nullptr;
  }
  if (names.unnests == nullptr || names.lambda != nullptr) {
    fail_with_hint(call.span, "write it in FROM, or in the select list of a subquery",
                   "{} cannot stand in this place", name);
  }
  return names.unnests->bind(call, args);
}

ExprPtr bind_lambda_call(const ast::Expr& call, const Names& names, Budget& budget) {
  if (call.kind != ast::ExprKind::Call || !frontend::takes_lambda(call.text)) {
    fail(call.span, "a lambda can only be the last argument of list_transform or list_filter");
  }
  if (call.text.ends_with("reduce")) {
    refuse("the function " + call.text, call.span, "unnest the list, and aggregate its items");
  }
  const ast::Expr& lambda = *call.args.back();
  ExprPtr list = receiver_of(call, names);
  if (call.args.size() != (list ? 1 : 2) || lambda.path.size() > 2) {
    fail(call.span, "{} takes a list and a lambda of an element, or of an element and its place",
         call.text);
  }
  list = list ? list : bind_expression(*call.args[0], names, budget);
  if (list->type.id == TypeId::Null) {
    return list;
  }
  list = make_list_argument(std::move(list), call.text);

  LambdaScope scope{.next = names.lambda,
                    .depth = names.lambda != nullptr ? names.lambda->depth + 1 : 0};
  for (const std::string& name : lambda.path) {
    const ExprKind kind = scope.parameters.empty() ? ExprKind::Element : ExprKind::Place;
    scope.parameters.push_back({name, make_parameter(kind, scope.depth, *list, name)});
  }
  Names inner = names;
  inner.lambda = &scope;
  return make_lambda(call.text.ends_with("filter") ? ExprKind::Filter : ExprKind::Transform,
                     scope.depth, std::move(list), bind_expression(*lambda.args[0], inner, budget),
                     fmt::to_string(fmt::join(lambda.path, ", ")), call.span);
}

}  // namespace tenon::resolve
