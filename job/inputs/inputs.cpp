#include "job/inputs/inputs.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "job/inputs/source_adapters.h"

namespace tenon::job {
namespace {

using runtime::Port;

std::string_view flag_of(const bound::Relation& relation) {
  return relation.is_stream ? "--stream" : "--table";
}

std::string supply_hint(const bound::Relation& relation) {
  return fmt::format("pass {} {}=PATH, or declare it WITH (path = '...')", flag_of(relation),
                     relation.name);
}

bool has_connector(const bound::Relation& relation) {
  return !relation.input && relation.options.contains("connector");
}

io::Role role_of(const driver::Query& query, const Port& port) {
  if (port.kind == Port::Kind::Build) {
    return port.history_only ? io::Role::History : io::Role::Build;
  }
  if (std::ranges::contains(query.ports(), Port::Kind::TwoWay, &Port::kind)) {
    return io::Role::TwoWay;
  }
  const bool is_stream = query.bound().relations[port.relation].is_stream;
  return is_stream && !port.history_only ? io::Role::Driving : io::Role::History;
}

}  // namespace

std::vector<size_t> relations_read(const driver::Query& query) {
  std::vector<size_t> relations = query.tables();
  for (const Port& port : query.ports()) {
    relations.push_back(port.relation);
  }
  std::ranges::sort(relations);
  relations.erase(std::ranges::unique(relations).begin(), relations.end());
  return relations;
}

bool skips_history(const driver::Query& query, const Port& port) {
  const bound::Relation& relation = query.bound().relations[port.relation];
  // Without its history, `table(s)` would be empty.
  if (!relation.is_stream || port.history_only) {
    return false;
  }
  const auto own = relation.options.find("seek_to");
  return own == relation.options.end() ? query.bound().settings.seek_to_latest
                                       : same_name(own->second, "latest");
}

Error read_twice_error(const bound::Relation& relation) {
  return {ErrorKind::Unsupported,
          fmt::format("a live stream in two roles: the rows of \"{}\" pass only once, but the "
                      "query reads them twice",
                      relation.name),
          {},
          "give it as a file, which can be read again"};
}

Inputs::Inputs(const JobSpec& spec, Supervisor& supervisor) : spec_(spec), supervisor_(supervisor) {
  if (spec.script.path == "-" || spec.events == "-") {
    reader_of_stdin_ = spec.script.path == "-" ? "the script" : "the events";
  }
}

io::Host Inputs::host() const {
  Supervisor& supervisor = supervisor_;
  return {.warn = [&supervisor](std::string_view message) { supervisor.warn(message, {}); },
          .wants_stop = [&supervisor] { return supervisor.wants_stop(); },
          .budget = budget_};
}

Environment Inputs::environment() {
  Environment environment;
  for (const InputSpec& input : spec_.inputs) {
    environment.inputs.push_back({.name = input.name, .is_stream = input.is_stream});
  }
  environment.infer_columns = [this](const bound::Relation& relation, bool drives) {
    io::Input* input = open(relation);
    if (input == nullptr) {
      throw Error(ErrorKind::Usage,
                  fmt::format("\"{}\" lists no columns and has no input", relation.name),
                  relation.span, supply_hint(relation));
    }
    return input->infer_columns(!drives && !(relation.is_stream && input->is_live()));
  };
  return environment;
}

std::optional<std::string> Inputs::path_of(const bound::Relation& relation) const {
  for (const InputSpec& input : spec_.inputs) {
    if (relation.input && same_name(*relation.input, input.name)) {
      return input.path;
    }
  }
  const auto named = relation.options.find("path");
  if (named == relation.options.end()) {
    return std::nullopt;
  }
  return spec_.script.resolve(named->second);
}

bool Inputs::is_external(const bound::Relation& relation) const {
  return has_connector(relation) || path_of(relation);
}

io::Input* Inputs::open(const bound::Relation& relation) {
  if (!is_external(relation)) {
    return nullptr;
  }
  if (const auto known = opened_.find(relation.name); known != opened_.end()) {
    return known->second.get();
  }
  Options options = relation.options;
  if (const std::optional<std::string> path = path_of(relation)) {
    options["path"] = *path;
  }
  if (path_of(relation) == "-") {
    const std::string reader = fmt::format("\"{}\"", relation.name);
    if (reader_of_stdin_.value_or(reader) != reader) {
      throw Error(ErrorKind::Usage, fmt::format("standard input cannot give both {} and {}",
                                                *reader_of_stdin_, reader));
    }
    reader_of_stdin_ = reader;
  }
  return opened_.emplace(relation.name, io::open_input(relation.name, options)).first->second.get();
}

bool Inputs::is_live(const bound::Relation& relation) {
  const io::Input* input = open(relation);
  return input != nullptr && input->is_live();
}

bool Inputs::driving_is_shared(const driver::Query& query) {
  const io::Input* input = open(query.bound().relations[query.ports()[0].relation]);
  return input != nullptr && input->is_shared();
}

bool Inputs::is_piped(const bound::Relation& relation) {
  return is_live(relation) && !has_connector(relation);
}

void Inputs::check_use(const driver::Query& query) const {
  const std::vector<bound::Relation>& relations = query.bound().relations;
  const std::vector<size_t> read = relations_read(query);
  std::vector<std::string> without_data;
  for (const size_t index : read) {
    const bound::Relation& relation = relations[index];
    if (is_external(relation) && !relation.rows.empty()) {
      supervisor_.warn(
          fmt::format("the rows that the script inserts into \"{}\" are not used, because it has "
                      "an input",
                      relation.name),
          {});
    } else if (!is_external(relation) && relation.rows.empty()) {
      without_data.push_back(relation.name);
    }
  }
  for (const InputSpec& input : spec_.inputs) {
    const auto reads_it = [&](size_t index) {
      return relations[index].input && same_name(*relations[index].input, input.name);
    };
    if (std::ranges::any_of(read, reads_it)) {
      continue;
    }
    const std::string unread = fmt::format("the query never reads the input \"{}\"", input.name);
    const std::string nearest = suggest_name(input.name, without_data);
    if (!nearest.empty()) {
      throw Error(ErrorKind::Usage, unread, {}, nearest);
    }
    supervisor_.warn(unread, {});
  }
}

void Inputs::check_ports(const driver::Query& query) {
  const std::vector<bound::Relation>& relations = query.bound().relations;
  const std::vector<Port>& ports = query.ports();
  const std::vector<size_t> tables = query.tables();
  bool follows_any = false;
  for (const Port& port : ports) {
    const bound::Relation& relation = relations[port.relation];
    if (relation.is_stream && !is_external(relation) && relation.rows.empty()) {
      throw Error(ErrorKind::Usage, fmt::format("the stream \"{}\" has no input", relation.name),
                  relation.span, supply_hint(relation));
    }
    const auto roles = std::ranges::count(ports, port.relation, &Port::relation) +
                       std::ranges::count(tables, port.relation);
    if (roles > 1 && is_live(relation)) {
      throw read_twice_error(relation);
    }
    follows_any |= relation.is_stream && !port.history_only && is_external(relation);
  }
  if (spec_.follow && !follows_any) {
    throw Error(ErrorKind::Usage, "--follow needs a stream, but the query reads only tables", {},
                "pass the file that grows with --stream, or declare it with CREATE STREAM");
  }

  for (const Port& port : ports) {
    if (port.kind == Port::Kind::Build && !port.history_only &&
        is_piped(relations[port.relation]) && !is_live(relations[ports[0].relation])) {
      supervisor_.warn(
          fmt::format("the stream \"{}\" is a pipe, which has no history to wait for, so rows of "
                      "\"{}\" may be joined before their matches arrive",
                      port.name, ports[0].name),
          fmt::format("to read it to its end first, pass it with --table, or join table({})",
                      port.name));
    }
  }
}

bool Inputs::are_bounded(const driver::Query& query) {
  return !spec_.follow && std::ranges::all_of(query.ports(), [&](const Port& port) {
    return port.history_only || !is_live(query.bound().relations[port.relation]);
  });
}

std::unique_ptr<runtime::Source> Inputs::read(const bound::Relation& relation,
                                              const io::ReadRequest& request) {
  if (is_live(relation) && !spent_.insert(relation.name).second) {
    throw read_twice_error(relation);
  }
  return open(relation)->read(request);
}

driver::TableOpener Inputs::table_opener(const driver::Query& query) {
  return [this, query](size_t index,
                       const std::vector<bool>& wanted) -> std::unique_ptr<runtime::Source> {
    const bound::Relation& relation = query.bound().relations[index];
    if (!is_external(relation)) {
      return nullptr;
    }
    const io::ReadRequest request{.columns = relation.columns,
                                  .inferred = relation.inferred,
                                  .wanted = wanted,
                                  .threads = spec_.threads,
                                  .primary_key = relation.primary_key,
                                  .host = host()};
    return as_table(read(relation, request), relation.name, supervisor_);
  };
}

std::unique_ptr<runtime::Source> Inputs::open_port(const driver::Query& query, size_t port,
                                                   std::optional<std::string> position) {
  const Port& entry = query.ports()[port];
  const bound::Relation& relation = query.bound().relations[entry.relation];
  if (!is_external(relation)) {
    return query.script_rows(entry.relation);
  }
  io::ReadRequest request{.columns = entry.columns,
                          .inferred = relation.inferred,
                          .wanted = entry.wanted,
                          .follow = spec_.follow && relation.is_stream && !entry.history_only,
                          .skip_history = !position && skips_history(query, entry),
                          .threads = spec_.threads,
                          .idle_timeout = relation.idle_timeout,
                          .primary_key = relation.primary_key,
                          .role = role_of(query, entry),
                          .host = host()};
  request.position = std::move(position);
  request.host.secure_output = secure_output_;
  if (relation.watermark) {
    request.watermark_column = relation.watermark->column;
    request.watermark_delay = relation.watermark->delay;
  }
  std::unique_ptr<runtime::Source> source = read(relation, request);
  return entry.history_only ? as_history(std::move(source)) : std::move(source);
}

Sources Inputs::open_ports(const driver::Query& query,
                           std::span<const std::optional<std::string>> positions) {
  Sources sources;
  for (size_t port = 0; port < query.ports().size(); ++port) {
    sources.owned.push_back(
        open_port(query, port, positions.empty() ? std::nullopt : positions[port]));
    sources.by_port.push_back(sources.owned.back().get());
  }
  return sources;
}

}  // namespace tenon::job
