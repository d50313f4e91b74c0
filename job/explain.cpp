#include "job/explain.h"

#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "driver/cache/cache_entry.h"
#include "frontend/dump.h"
#include "job/analyze/report.h"
#include "job/inputs/bound_job.h"
#include "planner/explain/bound_text.h"
#include "planner/explain/outline.h"

namespace tenon::job {
namespace {

using driver::ExplainFormat;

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
  return [&, open = inputs.table_opener(query)](size_t index, const driver::TableColumns& columns) {
    const bool is_at_hand = file_at_hand(inputs, query.bound().relations[index]) != nullptr;
    return is_at_hand ? open(index, columns) : nullptr;
  };
}

struct Detected {
  std::string relation;
  std::string description;
  /// Only with a cache.
  std::optional<driver::SourceVersion> version;
};

std::vector<Detected> detect_inputs(BoundJob& job) {
  const driver::Query& query = job.query;
  Inputs& inputs = job.inputs;
  std::vector<Detected> detected;
  for (const size_t index : driver::relations_read(query)) {
    const bound::Relation& relation = query.bound().relations[index];
    io::Input* input = relation.inferred ? inputs.open(relation) : file_at_hand(inputs, relation);
    if (input != nullptr) {
      detected.push_back({relation.name, input->describe()});
      if (!job.spec.cache.empty() && !relation.is_stream) {
        detected.back().version = input->identify().transform(driver::version_digest);
      }
    }
  }
  return detected;
}

/// Adds a last member to the text of a JSON object that has some.
void add_member(std::string& object, std::string_view name, std::string_view value) {
  object.erase(object.find_last_not_of(" \n", object.rfind('}') - 1) + 1);
  object += fmt::format(",\n  \"{}\": {}\n}}\n", name, value);
}

std::string version_member(const driver::SourceVersion& version) {
  return version ? fmt::format(R"(, "version": "{}")", *version)
                 : fmt::format(R"(, "no_version": {})", json_quoted(version.error()));
}

std::string as_json(std::string plan, const std::vector<Detected>& detected,
                    const Analysis* analysis) {
  std::vector<std::string> inputs;
  inputs.reserve(detected.size());
  for (const Detected& input : detected) {
    inputs.push_back(fmt::format(R"({{"relation": {}, "detected": {}{}}})",
                                 json_quoted(input.relation), json_quoted(input.description),
                                 input.version.transform(version_member).value_or("")));
  }
  if (!inputs.empty()) {
    add_member(plan, "inputs", fmt::format("[\n    {}\n  ]", fmt::join(inputs, ",\n    ")));
  }
  if (analysis != nullptr) {
    add_member(plan, "analysis", analysis_json(*analysis));
  }
  return plan;
}

std::string as_text(std::string plan, const std::vector<Detected>& detected,
                    const Analysis* analysis) {
  for (const Detected& input : detected) {
    plan += plan::outline_text({{"input", input.relation + ": " + input.description}});
  }
  return analysis == nullptr ? plan : plan + '\n' + analysis_text(*analysis);
}

std::string explain_plan(BoundJob& job, const ExplainRequest& request) {
  const std::vector<Detected> detected = detect_inputs(job);
  std::optional<Analysis> analysis;
  std::string plan;
  if (request.analyze) {
    job.inputs.read_every_row();
    analysis = analyze(job, request.format);
    plan = analysis->plan;
  } else if (has_table_data(job.query, job.inputs)) {
    const driver::Session session(job.query, job.inputs.table_opener(job.query),
                                  job.engine_options());
    plan = session.explain(request.format);
  } else {
    plan = job.query.explain(request.format);
  }

  if (request.format == ExplainFormat::Dot) {
    return plan;
  }
  const auto complete = request.format == ExplainFormat::Json ? as_json : as_text;
  return complete(std::move(plan), detected, analysis ? &*analysis : nullptr);
}

}  // namespace

std::string explain(const JobSpec& spec, const ExplainRequest& request, Supervisor& supervisor) {
  if (request.stage == Stage::Ast) {
    return frontend::dump_ast(spec.script.sql, &spec.parameters);
  }
  if (request.stage == Stage::Bound) {
    Inputs inputs(spec, supervisor);
    return plan::bound_text(bind_script(spec.script.sql, inputs.environment()));
  }
  BoundJob job(spec, supervisor);
  if (request.stage == Stage::Plan) {
    return explain_plan(job, request);
  }
  const driver::Session session(job.query, tables_at_hand(job.query, job.inputs),
                                job.engine_options());
  return request.stage == Stage::Llvm ? session.llvm_text() : session.assembly_text();
}

}  // namespace tenon::job
