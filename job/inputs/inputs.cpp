#include "job/inputs/inputs.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "cache/table_folder.h"
#include "common/names.h"
#include "common/url.h"
#include "connectors/output.h"
#include "driver/bounds.h"
#include "driver/early_filter.h"
#include "job/inputs/cached_input.h"
#include "job/inputs/source_adapters.h"
#include "job/inputs/zone_doubts.h"
#include "job/status/board.h"
#include "planner/conjuncts.h"
#include "planner/plan.h"
#include "planner/stages.h"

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

void refuse_following_urls(const bound::Relation& relation, const std::string& paths) {
  if (std::ranges::any_of(unpack_list(paths), is_url)) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("--follow cannot follow the URL of \"{}\"", relation.name), {},
                "only local files are followed; a table may come from a URL");
  }
}

void refuse_seeking_by_time(const bound::Relation& relation) {
  const auto place = relation.options.find("seek_to");
  const auto connector = relation.options.find("connector");
  if (place != relation.options.end() && place->second != "earliest" && place->second != "latest" &&
      (connector == relation.options.end() || !same_name(connector->second, "kafka"))) {
    throw Error(
        ErrorKind::Unsupported,
        fmt::format("seek_to of \"{}\" is a timestamp, which only a topic takes", relation.name),
        relation.span, "filter its rows with WHERE");
  }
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

/// The columns, by relation and place, that are DOUBLE and go into a key of a join.
std::set<std::pair<size_t, size_t>> floating_keys(const driver::Query& query) {
  std::set<ColumnId> keys;
  const auto joins_of = [](const plan::Stage& stage) { return std::span(stage.plan.joins); };
  for (const plan::Join& join :
       query.stages().all | std::views::transform(joins_of) | std::views::join) {
    for (const plan::Comparison& key : join.keys) {
      for (const ExprPtr& side : {key.probe, key.build}) {
        for (const auto& [column, read] : reads_of(side)) {
          if (read->type.id == TypeId::Double) {
            keys.insert(column);
          }
        }
      }
    }
  }
  std::set<std::pair<size_t, size_t>> columns;
  for (const plan::Pipeline& pipeline : plan::all_pipelines(query.stages())) {
    for (size_t i = 0; i < pipeline.source.columns.size(); ++i) {
      if (keys.contains(pipeline.source.columns[i])) {
        columns.emplace(pipeline.source.relation, i);
      }
    }
  }
  return columns;
}

}  // namespace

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

std::optional<int64_t> reload_interval(const JobSpec& spec, const bound::Relation& relation) {
  const auto own = relation.options.find("reload");
  return own == relation.options.end() ? spec.reload : std::stoll(own->second);
}

Error read_twice_error(const bound::Relation& relation) {
  return {ErrorKind::Unsupported,
          fmt::format("a live stream in two roles: the rows of \"{}\" pass only once, but the "
                      "query reads them twice",
                      relation.name),
          {},
          "give it as a file, which can be read again"};
}

Inputs::Inputs(const JobSpec& spec, Supervisor& supervisor)
    : spec_(spec), supervisor_(supervisor), earlier_(spec) {
  if (spec.script.path == "-" || spec.events == "-") {
    reader_of_stdin_ = spec.script.path == "-" ? "the script" : "the events";
  }
  if (io::looks_like_url(spec.cache)) {
    throw Error(ErrorKind::Usage, "--cache takes a folder of this machine, not a URL");
  }
  if (!spec.cache.empty()) {
    store_ = std::make_shared<cache::TableFolder>(spec.cache, spec.threads, host().warn);
  }
}

io::Host Inputs::host() const {
  Supervisor& supervisor = supervisor_;
  return {.warn = [&supervisor](std::string_view message) { supervisor.warn(message, {}); },
          .wants_stop = [&supervisor] { return supervisor.wants_stop(); },
          .budget = budget_,
          .writes_json = io::is_json_output({.path = spec_.output, .format = spec_.format})};
}

Environment Inputs::environment() {
  Environment environment{.writes_json = host().writes_json, .parameters = &spec_.parameters};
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
    return earlier_.keep_columns(
        relation, input->infer_columns(!drives && !(relation.is_stream && input->is_live())));
  };
  environment.infer_primary_key = [this](const bound::Relation& relation) {
    return open(relation)->infer_primary_key();
  };
  // These name the rows of the driving relation, which must then be the one that the query names
  // first.
  if (spec_.rejects.empty() && spec_.misses.empty() && spec_.record.empty() &&
      spec_.checkpoint.empty() && spec_.events.empty()) {
    environment.count_rows = [this](const bound::Relation& relation) {
      return count_rows(relation);
    };
  }
  return environment;
}

/// A file that cannot be read is reported by whoever reads it, and `explain` needs none.
std::optional<uint64_t> Inputs::count_rows(const bound::Relation& relation) {
  if (!path_of(relation)) {
    return is_external(relation) ? std::nullopt : std::optional(relation.rows.size());
  }
  try {
    return open(relation)->guess_rows(relation.columns.size());
  } catch (const Error&) {
    return std::nullopt;
  }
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
  std::vector<std::string> paths = unpack_list(named->second);
  for (std::string& path : paths) {
    path = spec_.script.resolve(path);
  }
  return pack_list(paths);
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
  options.erase("reload");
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
  const io::Opening opening{
      .types = relation.types,
      .warn = host().warn,
      .is_resumed = earlier_.exists() && relation.is_stream,
      .waits_for_files = spec_.follow && relation.is_stream && !relation.inferred,
      .is_stream = relation.is_stream,
      .wants_stop = host().wants_stop};
  std::unique_ptr<io::Input> input =
      store_ && !relation.is_stream
          ? std::make_unique<CachedInput>(relation.name, options, opening, store_)
          : io::open_input(relation.name, options, opening);
  return opened_.emplace(relation.name, std::move(input)).first->second.get();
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

driver::IsSupplied Inputs::supplied() const {
  return [this](const bound::Relation& relation) { return is_external(relation); };
}

void Inputs::check_use(const driver::Query& query) {
  for (const std::string& warning : driver::check_input_use(query, supplied())) {
    supervisor_.warn(warning, {});
  }
}

void Inputs::warn_of_doubts(const driver::Query& query) {
  for (const std::string& warning : driver::tables_without_data(query, supplied())) {
    supervisor_.warn(warning, "pass it with --table, or declare it WITH (path = '...')");
  }
  for (const auto& [index, column] : floating_keys(query)) {
    const bound::Relation& relation = query.bound().relations[index];
    const std::string& name = relation.columns[column].name;
    if (relation.inferred && is_external(relation) && open(relation)->is_guessed(name)) {
      supervisor_.warn(
          fmt::format("the key \"{}\" of {} is read as DOUBLE, so that codes such as 250.1 and "
                      "250.10 would be one key",
                      name, relation.name),
          fmt::format("give it a type: WITH (types = {{'{}': 'VARCHAR'}}), or 'DOUBLE'", name));
    }
  }
}

std::set<std::string> Inputs::files_to_skip(const driver::Query& query, size_t index) {
  // A miss is laid to the filter that removed its match, so that row must be seen.
  if (needs_every_row_ || !spec_.misses.empty()) {
    return {};
  }
  const bound::Relation& relation = query.bound().relations[index];
  const io::PathValues paths = open(relation)->path_values(relation.columns);
  const std::vector<bool> needed = driver::needed_groups(query, index, paths.columns, paths.groups);
  std::set<std::string> skipped;
  for (size_t group = 0; group < needed.size(); ++group) {
    if (!needed[group]) {
      skipped.insert(paths.files[group].begin(), paths.files[group].end());
    }
  }
  return skipped;
}

BoundsSource Inputs::bounds_of(const driver::Query& query, size_t index, bool drives) {
  std::vector<ColumnBounds> filters = driver::bounds_from_filters(query, index);
  const bool reports_rows = !spec_.misses.empty() || !spec_.rejects.empty();
  // A recording may be replayed with another query.
  if (needs_every_row_ || reports_rows || !spec_.record.empty() || (filters.empty() && !drives)) {
    return nullptr;
  }
  return [this, drives, filters = std::move(filters)] {
    std::vector<ColumnBounds> all = drives ? key_bounds_.get() : std::vector<ColumnBounds>();
    all.insert(all.end(), filters.begin(), filters.end());
    return all;
  };
}

/// A pipe has an end, but a topic and a file that is followed have none.
void Inputs::refuse_endless_waits(const driver::Query& query) {
  const std::vector<bound::Relation>& relations = query.bound().relations;
  const auto never_ends = [&](size_t index, bool history_only) {
    return relations[index].is_stream && !history_only &&
           (has_connector(relations[index]) || (spec_.follow && path_of(relations[index])));
  };
  for (const plan::WholeStream& stream : query.stages().whole_streams) {
    if (never_ends(stream.relation, stream.history_only)) {
      throw driver::whole_stream_error(query, stream.relation, stream.span);
    }
    if (!is_external(relations[stream.relation]) && relations[stream.relation].rows.empty()) {
      throw Error(ErrorKind::Usage,
                  fmt::format("the stream \"{}\" has no input", relations[stream.relation].name),
                  stream.span, supply_hint(relations[stream.relation]));
    }
  }
  for (const Port& port : query.ports()) {
    if (port.gives_output() && !query.stages().waits_for_end.empty() &&
        never_ends(port.relation, port.history_only)) {
      throw driver::endless_error(query, port.relation);
    }
  }
}

void Inputs::check_ports(const driver::Query& query) {
  const std::vector<bound::Relation>& relations = query.bound().relations;
  const std::vector<Port>& ports = query.ports();
  const std::vector<size_t> tables = query.tables();
  std::ranges::for_each(relations, refuse_seeking_by_time);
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
    if (spec_.follow && relation.is_stream && !port.history_only) {
      refuse_following_urls(relation, path_of(relation).value_or(""));
    }
    follows_any |= relation.is_stream && !port.history_only && is_external(relation);
  }
  refuse_endless_waits(query);
  warn_of_doubts(query);
  warn_of_lost_zones(query, supervisor_);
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
                                              io::ReadRequest request) {
  if (is_live(relation) && !spent_.insert(relation.name).second) {
    throw read_twice_error(relation);
  }
  request.commons = commons_ ? &*commons_ : nullptr;
  return open(relation)->read(request);
}

driver::TableOpener Inputs::table_opener(const driver::Query& query) {
  return [this, query](size_t index,
                       const driver::TableColumns& columns) -> std::unique_ptr<runtime::Source> {
    const bound::Relation& relation = query.bound().relations[index];
    if (!is_external(relation)) {
      return nullptr;
    }
    const io::ReadRequest request{.columns = relation.columns,
                                  .inferred = relation.inferred,
                                  .wanted = columns.wanted,
                                  .carried = columns.carried,
                                  .bounds = bounds_of(query, index, false),
                                  .threads = spec_.threads,
                                  .skipped_files = files_to_skip(query, index),
                                  .primary_key = relation.primary_key,
                                  .append_only = true,
                                  .host = host()};
    const auto read_rows = [this, &relation](const io::ReadRequest& asked) {
      return as_table(
          read(relation, asked), relation.name, supervisor_,
          asked.skipped_files.empty() && !(asked.bounds && open(relation)->uses_bounds()));
    };
    auto* const cached = dynamic_cast<CachedInput*>(open(relation));
    return cached != nullptr ? cached->rows(request, read_rows) : read_rows(request);
  };
}

std::unique_ptr<runtime::Source> Inputs::open_port(const driver::Query& query, size_t port,
                                                   PortStart start) {
  const Port& entry = query.ports()[port];
  const bound::Relation& relation = query.bound().relations[entry.relation];
  if (!is_external(relation)) {
    return query.script_rows(entry.relation);
  }
  io::ReadRequest request{
      .columns = entry.columns,
      .inferred = relation.inferred,
      .wanted = entry.wanted,
      .carried = entry.carried,
      .bounds = bounds_of(query, entry.relation, port == 0),
      .follow = spec_.follow && relation.is_stream && !entry.history_only,
      .skip_history = !start.position && !start.is_read_again && skips_history(query, entry),
      .threads = spec_.threads,
      .is_resumable = !spec_.checkpoint.empty(),
      .checkpoint = spec_.checkpoint,
      .skipped_files = files_to_skip(query, entry.relation),
      .idle_timeout = relation.idle_timeout,
      .max_time_jump = relation.max_time_jump,
      .primary_key = relation.primary_key,
      .append_only = entry.append_only,
      .is_awaited = entry.wait_on_miss || (entry.append_only && relation.watermark),
      .role = role_of(query, entry),
      .host = host()};
  // A position holds the paths of its files. One that it forgot would be read twice, should a later
  // query need it again.
  std::erase_if(request.skipped_files, [&](const std::string& path) {
    return start.position && start.position->contains(path);
  });
  request.position = std::move(start.position);
  request.host.secure_output = secure_output_;
  request.host.securing_gap = spec_.output_is_folder() ? spec_.folder.age() : 0;
  if (relation.watermark) {
    request.watermark_column = relation.watermark->column;
    request.watermark_delay = relation.watermark->delay;
  }
  request.vitals = board_ != nullptr ? board_->add_source(port, relation.name) : nullptr;
  std::unique_ptr<runtime::Source> source = read(relation, request);
  if (request.vitals) {
    source = board_->observe(port, std::move(source), entry.gives_output());
  }
  return entry.history_only ? as_history(std::move(source)) : std::move(source);
}

Sources Inputs::open_ports(const driver::Query& query, std::span<const PortStart> starts) {
  const size_t count = query.ports().size();
  Sources sources{std::vector<std::unique_ptr<runtime::Source>>(count),
                  std::vector<runtime::Source*>(count)};
  // Those that go on come first, so that the others join what they share, such as a slot.
  for (const bool goes_on : {true, false}) {
    for (size_t port = 0; port < count; ++port) {
      const PortStart start = starts.empty() ? PortStart() : starts[port];
      if (start.position.has_value() == goes_on) {
        sources.owned[port] = open_port(query, port, start);
        sources.by_port[port] = sources.owned[port].get();
      }
    }
  }
  return sources;
}

}  // namespace tenon::job
