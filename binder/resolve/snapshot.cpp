#include "binder/resolve/snapshot.h"

#include <set>

#include "binder/resolve/catalog.h"
#include "binder/resolve/constants.h"
#include "binder/resolve/errors.h"
#include "common/names.h"

namespace tenon::resolve {
namespace {

/// The first argument needs no name.
std::string_view name_of(const ast::TableArgument& argument, const ast::TableFunction& call) {
  const bool is_first = &argument == call.arguments.data();
  return argument.name.empty() && is_first ? "input" : std::string_view(argument.name);
}

size_t time_column(const ast::Expr& value, const bound::Relation& stream) {
  if (value.kind != ast::ExprKind::Call || value.text != "descriptor" || value.args.size() != 1 ||
      value.args[0]->kind != ast::ExprKind::Column || value.args[0]->path.size() != 1) {
    fail(value.span, "on_time must be written DESCRIPTOR(column)");
  }
  const ast::Name name{value.args[0]->path[0], value.args[0]->span};
  const size_t column = column_index(stream, name);
  if (!stream.watermark || stream.watermark->column != column) {
    fail_with_hint(
        name.span, fmt::format("declare WATERMARK FOR {0} AS {0} - INTERVAL '5' SECOND", name.text),
        "the on_time column \"{}\" does not carry the watermark of \"{}\"", name.text, stream.name);
  }
  return column;
}

[[noreturn]] void fail_unknown_argument(const ast::TableArgument& argument) {
  static const std::vector<std::string> kArguments = {"input", "on_time", "load_completed_time",
                                                      "load_completed_idle_timeout", "state_ttl"};
  if (argument.name.empty()) {
    fail(argument.span, "this argument of SNAPSHOT needs a name, as in on_time => ...");
  }
  fail_with_hint(argument.span, suggest_name(argument.name, kArguments),
                 "SNAPSHOT has no argument \"{}\"", argument.name);
}

}  // namespace

const ast::Path& snapshot_input(const ast::TableFunction& call) {
  for (const ast::TableArgument& argument : call.arguments) {
    if (name_of(argument, call) == "input" && !argument.value) {
      return argument.table;
    }
  }
  fail(call.name.span, "SNAPSHOT needs the argument input => TABLE name");
}

bound::Snapshot bind_snapshot(const ast::TableFunction& call, const bound::Relation& stream,
                              Budget& budget) {
  if (!stream.is_stream) {
    fail_with_hint(snapshot_input(call).span, "join the table itself",
                   "SNAPSHOT needs a stream, and \"{}\" is a table", stream.name);
  }
  bound::Snapshot snapshot;
  std::set<std::string_view> seen;
  for (const ast::TableArgument& argument : call.arguments) {
    const std::string_view name = name_of(argument, call);
    if (!seen.insert(name).second) {
      fail(argument.span, "the argument {} is given twice", name);
    }
    if (name == "input") {
      continue;
    }
    if (!argument.value) {
      fail(argument.span, "only the argument input takes a TABLE");
    }
    if (name == "on_time") {
      snapshot.on_time = time_column(*argument.value, stream);
    } else if (name == "load_completed_time") {
      snapshot.load_completed_time = constant_timestamp(*argument.value, name, budget);
    } else if (name == "load_completed_idle_timeout") {
      snapshot.load_completed_idle_timeout = positive_duration(*argument.value, name, budget);
    } else if (name == "state_ttl") {
      snapshot.state_ttl = positive_duration(*argument.value, name, budget);
    } else {
      fail_unknown_argument(argument);
    }
  }
  if (snapshot.load_completed_time && !snapshot.on_time) {
    fail_with_hint(call.name.span, "add on_time => DESCRIPTOR(column)",
                   "load_completed_time needs on_time");
  }
  return snapshot;
}

}  // namespace tenon::resolve
