#include "job/recording/scripted_streams.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/text/times.h"
#include "connectors/formats/json/row_decoder.h"
#include "job/inputs/printed_columns.h"
#include "planner/stages.h"

namespace tenon::job {
namespace {

using runtime::EventKind;
using runtime::Port;

class LineOrigin final : public runtime::Origin {
 public:
  explicit LineOrigin(runtime::Place place) : place_(std::move(place)) {}

  runtime::Place place_of(size_t /*row*/) const override { return place_; }
  std::string position_before(size_t /*row*/) const override { return place_.position; }

 private:
  runtime::Place place_;
};

const ReplayLine* find_declaration(std::span<const ReplayLine> declarations,
                                   const std::string& name) {
  const auto found = std::ranges::find(declarations, name, &ReplayLine::stream);
  return found == declarations.end() ? nullptr : &*found;
}

Type parse_type(const std::string& column, const std::string& name, Supervisor& supervisor) {
  const std::optional<Type> type = declared_type(name);
  if (!type) {
    supervisor.warn(
        fmt::format("the column \"{}\" is replayed as text: SQL cannot declare a {}", column, name),
        {});
  }
  return type.value_or(TypeId::Varchar);
}

std::vector<size_t> unchanged_columns(const ReplayLine& line, const Schema& columns) {
  std::vector<size_t> indexes;
  for (const std::string& name : line.unchanged) {
    const auto column = std::ranges::find_if(
        columns, [&](const Field& field) { return same_name(field.name, name); });
    if (column == columns.end()) {
      throw line.error(fmt::format(R"("{}" has no column "{}")", line.stream, name));
    }
    indexes.push_back(column - columns.begin());
  }
  return indexes;
}

}  // namespace

Environment replay_environment(Inputs& inputs, std::span<const ReplayLine> declarations,
                               Supervisor& supervisor) {
  Environment environment = inputs.environment();
  for (const ReplayLine& line : declarations) {
    const auto is_it = [&](const Input& input) { return same_name(input.name, line.stream); };
    if (line.declares_input && std::ranges::none_of(environment.inputs, is_it)) {
      environment.inputs.push_back({.name = line.stream, .is_stream = line.declares_stream});
    }
  }
  environment.infer_columns = [declarations, &supervisor, from_files = environment.infer_columns](
                                  const bound::Relation& relation, bool drives) {
    const ReplayLine* line = find_declaration(declarations, relation.name);
    if (line == nullptr) {
      return from_files(relation, drives);
    }
    Schema columns;
    for (const auto& [name, type] : line->columns) {
      columns.push_back({name, parse_type(name, type, supervisor)});
    }
    return columns;
  };
  environment.infer_primary_key =
      [declarations, from_source = environment.infer_primary_key](const bound::Relation& relation) {
        const ReplayLine* line = find_declaration(declarations, relation.name);
        return line == nullptr ? from_source(relation) : line->primary_key;
      };
  return environment;
}

struct ScriptedStreams::Stream {
  size_t index;
  const Port& port;
  io::JsonRowDecoder decoder;
  io::JsonRowDecoder quoted_decoder;
  bool skips_history;
  bool is_skipping = false;
  bool ended = false;
  runtime::QueueSource queue;
};

ScriptedStreams::ScriptedStreams(const driver::Query& query, Inputs& inputs,
                                 std::span<const ReplayLine> declarations)
    : query_(query) {
  for (const plan::WholeStream& stream : query.stages().whole_streams) {
    const bound::Relation& relation = query.bound().relations[stream.relation];
    if (!inputs.is_external(relation) && relation.rows.empty()) {
      throw driver::whole_stream_error(query, stream.relation, stream.span);
    }
  }
  const std::vector<Port>& ports = query.ports();
  for (size_t index = 0; index < ports.size(); ++index) {
    const Port& port = ports[index];
    const bound::Relation& relation = query.bound().relations[port.relation];
    const bool is_recorded = find_declaration(declarations, relation.name) != nullptr;
    const bool has_own_rows = !relation.is_stream || relation.input || !relation.rows.empty();
    if (!is_recorded && has_own_rows) {
      sources_.push_back(tables_.emplace_back(inputs.open_port(query, index)).get());
      continue;
    }
    if (!is_recorded && std::ranges::count(ports, port.relation, &Port::relation) > 1) {
      throw read_twice_error(relation);
    }
    // Every column is decoded, so that a slip in a script shows even where it is not read.
    streams_.push_back(std::make_unique<Stream>(index, port, io::JsonRowDecoder(port.columns),
                                                io::JsonRowDecoder(with_quoted_json(port.columns)),
                                                !is_recorded && skips_history(query, port)));
    sources_.push_back(&streams_.back()->queue);
  }
}

ScriptedStreams::~ScriptedStreams() = default;

ScriptedStreams::Stream* ScriptedStreams::find(const ReplayLine& line) {
  for (const std::unique_ptr<Stream>& stream : streams_) {
    if (same_name(stream->port.name, line.stream) &&
        line.port.value_or(stream->index) == stream->index) {
      return stream.get();
    }
  }
  std::vector<std::string> names;
  const std::vector<size_t> read = driver::relations_read(query_);
  for (size_t index = 0; index < query_.bound().relations.size(); ++index) {
    const bound::Relation& relation = query_.bound().relations[index];
    if (!same_name(relation.name, line.stream)) {
      names.push_back(relation.name);
    } else if (relation.is_stream && !std::ranges::contains(read, index)) {
      return nullptr;
    } else {
      throw line.error(fmt::format("\"{}\" takes no events: it is read as a table", line.stream));
    }
  }
  throw line.error(fmt::format("unknown stream \"{}\"", line.stream),
                   suggest_name(line.stream, names));
}

void ScriptedStreams::push(ReplayLine line) {
  Stream* stream = find(line);
  runtime::Event event = std::move(line.event);
  if (stream == nullptr || (stream->ended && event.kind != EventKind::Rows)) {
    return;
  }
  if (stream->ended) {
    throw line.error(fmt::format("a row of \"{}\" follows its end", line.stream));
  }
  stream->ended = event.kind == EventKind::End;

  if (stream->skips_history &&
      (event.kind == EventKind::HistoryStart || event.kind == EventKind::HistoryEnd)) {
    stream->is_skipping = event.kind == EventKind::HistoryStart;
    event.kind = EventKind::Heartbeat;
  } else if (stream->is_skipping && !stream->ended) {
    return;
  }
  const bound::Relation& relation = query_.bound().relations[stream->port.relation];
  if (event.kind == EventKind::Watermark && relation.watermark) {
    const Zone* const zone = relation.columns[relation.watermark->column].type.zone;
    event.watermark = parse_timestamptz(line.time, zone).value_or(event.watermark);
  }
  if (event.kind == EventKind::Rows) {
    io::JsonRowDecoder& decoder = line.has_quoted_json ? stream->quoted_decoder : stream->decoder;
    event.unchanged_columns = unchanged_columns(line, stream->port.columns);
    if (!line.former.empty()) {
      if (const std::optional<std::string> fault = decoder.append(line.former)) {
        throw line.error(*fault);
      }
      event.former = decoder.finish();
    }
    if (std::optional<std::string> fault = decoder.append(line.json)) {
      event = {.kind = EventKind::Malformed, .fault = std::move(*fault)};
    } else {
      event.batch = decoder.finish();
    }
  }
  event.origin = std::make_shared<LineOrigin>(std::move(line.place));
  stream->queue.push(std::move(event));
}

void ScriptedStreams::end(Port::Kind kind) {
  for (const std::unique_ptr<Stream>& stream : streams_) {
    // Its lines are those of a live stream, unless one of them is its end.
    if (stream->port.gives_output() && !stream->ended && !stream->port.history_only &&
        !query_.stages().waits_for_end.empty()) {
      throw driver::endless_error(query_, stream->port.relation);
    }
    if (stream->port.kind == kind && !std::exchange(stream->ended, true)) {
      stream->queue.push({.kind = EventKind::End});
    }
  }
}

}  // namespace tenon::job
