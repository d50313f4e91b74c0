#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "frontend/dump.h"
#include "job/analyze/report.h"
#include "job/inputs/inputs.h"
#include "planner/explain/bound_text.h"
#include "planner/explain/outline.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"

namespace tenon::cli {
namespace {

using driver::ExplainFormat;

ExplainFormat format_of(const Arguments& arguments) {
  const ExplainFormat format = arguments.format == "json"  ? ExplainFormat::Json
                               : arguments.format == "dot" ? ExplainFormat::Dot
                                                           : ExplainFormat::Text;
  if (arguments.stage != "plan" && (format != ExplainFormat::Text || arguments.analyze)) {
    throw Error(ErrorKind::Usage,
                fmt::format("--stage {} is plain text: {} goes only with the plan", arguments.stage,
                            arguments.analyze ? "--analyze" : "--format " + arguments.format));
  }
  if (arguments.analyze && format == ExplainFormat::Dot) {
    throw Error(ErrorKind::Usage, "--analyze takes --format text or json");
  }
  return format;
}

/// The file of a relation, if it is at hand. A script is explained as well where its files are not,
/// and a pipe or a topic is left alone.
io::Input* file_at_hand(Inputs& inputs, const bound::Relation& relation) {
  if (!inputs.path_of(relation)) {
    return nullptr;
  }
  try {
    return inputs.is_live(relation) ? nullptr : inputs.open(relation);
  } catch (const Error& error) {
    if (relation.input || error.kind() != ErrorKind::Io) {
      throw;
    }
    return nullptr;
  }
}

/// Whether some table has a file and none lacks its rows, so that loading shows true layouts.
bool has_table_data(const driver::Query& query, Inputs& inputs) {
  bool has_file = false;
  for (const size_t index : query.tables()) {
    const bound::Relation& relation = query.bound().relations[index];
    if (file_at_hand(inputs, relation) != nullptr) {
      has_file = true;
    } else if (inputs.is_external(relation) || relation.rows.empty()) {
      return false;
    }
  }
  return has_file;
}

driver::TableOpener tables_at_hand(const driver::Query& query, Inputs& inputs) {
  return [&, open = inputs.table_opener(query)](size_t index, const std::vector<bool>& wanted) {
    const bool is_at_hand = file_at_hand(inputs, query.bound().relations[index]) != nullptr;
    return is_at_hand ? open(index, wanted) : nullptr;
  };
}

struct Detected {
  std::string relation;
  std::string description;
};

std::vector<Detected> detect_inputs(const driver::Query& query, Inputs& inputs) {
  std::vector<Detected> detected;
  for (const size_t index : relations_read(query)) {
    const bound::Relation& relation = query.bound().relations[index];
    io::Input* input = relation.inferred ? inputs.open(relation) : file_at_hand(inputs, relation);
    if (input != nullptr) {
      detected.push_back({relation.name, input->describe()});
    }
  }
  return detected;
}

/// Adds a last member to the text of a JSON object that has some.
void add_member(std::string& object, std::string_view name, std::string_view value) {
  object.erase(object.find_last_not_of(" \n", object.rfind('}') - 1) + 1);
  object += fmt::format(",\n  \"{}\": {}\n}}\n", name, value);
}

void print_json(std::string plan, const std::vector<Detected>& detected, const Analysis* analysis) {
  std::vector<std::string> inputs;
  inputs.reserve(detected.size());
  for (const Detected& input : detected) {
    inputs.push_back(fmt::format(R"({{"relation": {}, "detected": {}}})",
                                 json_quoted(input.relation), json_quoted(input.description)));
  }
  if (!inputs.empty()) {
    add_member(plan, "inputs", fmt::format("[\n    {}\n  ]", fmt::join(inputs, ",\n    ")));
  }
  if (analysis != nullptr) {
    add_member(plan, "analysis", analysis_json(*analysis));
  }
  print(plan);
}

void print_text(std::string plan, const std::vector<Detected>& detected, const Analysis* analysis) {
  for (const Detected& input : detected) {
    plan += plan::outline_text({{"input", input.relation + ": " + input.description}});
  }
  print_plan(analysis == nullptr ? plan : plan + '\n' + analysis_text(*analysis));
}

void explain_plan(const driver::Query& query, Inputs& inputs, const Arguments& arguments,
                  ExplainFormat format) {
  const std::vector<Detected> detected = detect_inputs(query, inputs);
  std::optional<Analysis> analysis;
  std::string plan;
  if (arguments.analyze) {
    analysis = analyze(query, inputs, arguments, format);
    plan = analysis->plan;
  } else if (has_table_data(query, inputs)) {
    const runtime::Options options{.threads = arguments.threads};
    plan = driver::Session(query, inputs.table_opener(query), options).explain(format);
  } else {
    plan = query.explain(format);
  }

  if (format == ExplainFormat::Dot) {
    print(plan);
  } else {
    const auto print_as = format == ExplainFormat::Json ? print_json : print_text;
    print_as(std::move(plan), detected, analysis ? &*analysis : nullptr);
  }
}

}  // namespace

int explain(const Arguments& arguments, const Script& script) {
  const ExplainFormat format = format_of(arguments);
  if (arguments.stage == "ast") {
    print(frontend::dump_ast(script.sql));
    return 0;
  }
  Inputs inputs(arguments, script);
  if (arguments.stage == "bound") {
    print_plan(plan::bound_text(bind_script(script.sql, inputs.environment())));
    return 0;
  }
  const driver::Query query(script.sql, inputs.environment());
  inputs.check_use(query);
  if (arguments.stage == "plan") {
    explain_plan(query, inputs, arguments, format);
    return 0;
  }
  const driver::Session session(query, tables_at_hand(query, inputs),
                                {.threads = arguments.threads});
  print(arguments.stage == "llvm" ? session.llvm_text() : session.assembly_text());
  return 0;
}

}  // namespace tenon::cli
