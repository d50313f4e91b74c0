#include "job/recording/replay_lines.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <simdjson.h>

#include "common/limits.h"
#include "common/names.h"
#include "common/nested_type.h"
#include "common/text/calendar.h"
#include "common/text/times.h"
#include "job/files/files.h"

namespace tenon::job {
namespace {

using runtime::EventKind;
using Json = simdjson::ondemand::value;
using Kind = ReplayLine::Kind;
using Signal = std::pair<std::string_view, EventKind>;

constexpr std::array kSignals = {
    Signal{"history_start", EventKind::HistoryStart}, Signal{"history_end", EventKind::HistoryEnd},
    Signal{"heartbeat", EventKind::Heartbeat}, Signal{"end", EventKind::End},
    Signal{"truncate", EventKind::Truncate}};

/// The latest time whose microseconds leave room for any timer.
constexpr int64_t kLatestClock = int64_t{1} << 52;

std::string text_of(Json value) {
  return std::string(std::string_view(value));
}

void read_row(Json value, ReplayLine& line) {
  line.event.kind = EventKind::Rows;
  simdjson::ondemand::object object = value.get_object();
  line.json = std::string_view(object.raw_json());
}

void read_op(Json value, ReplayLine& line) {
  const std::string name = text_of(value);
  const std::optional<runtime::Op> op = runtime::parse_op(name);
  if (!op) {
    throw line.error(fmt::format("unknown op '{}'", name), "an op is +I, -U, +U or -D");
  }
  line.event.ops = {*op};
}

void read_signal(Json value, ReplayLine& line) {
  const std::string name = text_of(value);
  const auto* signal = std::ranges::find(kSignals, name, &Signal::first);
  if (signal == kSignals.end()) {
    throw line.error(fmt::format("unknown signal '{}'", name),
                     "a signal is history_start, history_end, heartbeat, truncate or end");
  }
  line.event.kind = signal->second;
}

int64_t time_in(const std::string& text, std::string_view what, const ReplayLine& line) {
  const std::optional<int64_t> time = parse_timestamptz(text);
  if (!time) {
    throw line.error(fmt::format("{} '{}' is not a timestamp", what, text));
  }
  return *time;
}

void read_watermark(Json value, ReplayLine& line) {
  const std::string& text = line.time = text_of(value);
  line.event.kind = EventKind::Watermark;
  line.event.watermark = time_in(text, "the watermark", line);
  const std::optional<int64_t> nanos = parse_timestamp_ns(text);
  line.event.watermark_nanos = nanos && is_finite_timestamp(*nanos) ? floor_mod(*nanos, 1000) : 0;
}

void read_start(Json value, ReplayLine& line) {
  line.started_at = time_in(text_of(value), "started_at", line);
}

void read_clock_zero(Json value, ReplayLine& line) {
  line.is_clock_fixed = value.is_null();
  if (!line.is_clock_fixed) {
    line.clock_zero = time_in(text_of(value), "clock_zero", line);
  }
}

void read_malformed(Json value, ReplayLine& line) {
  line.event.kind = EventKind::Malformed;
  line.event.fault = text_of(value);
}

int64_t read_milliseconds(std::string_view key, Json value, const ReplayLine& line) {
  const int64_t milliseconds = value.get_int64();
  if (milliseconds < 0 || milliseconds > kLatestClock) {
    throw line.error(fmt::format("{} is out of range: {}", key, milliseconds));
  }
  return milliseconds;
}

void read_clock(Json value, ReplayLine& line) {
  line.clock_ms = read_milliseconds("clock_ms", value, line);
}

void read_waited(Json value, ReplayLine& line) {
  line.waited_ms = read_milliseconds("waited_ms", value, line);
}

void read_former(Json value, ReplayLine& line) {
  simdjson::ondemand::object object = value.get_object();
  line.former = std::string_view(object.raw_json());
}

void read_early(Json value, ReplayLine& line) {
  line.event.early_rows.assign(value.get_bool().value() ? 1 : 0, 0);
}

void read_true(Json value, ReplayLine& line) {
  if (!value.get_bool().value()) {
    throw line.error("false is no command; leave the line out instead");
  }
}

void read_columns(Json value, ReplayLine& line) {
  for (Json column : value.get_array()) {
    std::string name = text_of(column["name"]);
    line.columns.emplace_back(std::move(name), text_of(column["type"]));
  }
}

template <std::vector<std::string> ReplayLine::* Names>
void read_names(Json value, ReplayLine& line) {
  for (Json name : value.get_array()) {
    (line.*Names).push_back(text_of(name));
  }
}

void read_name(Json value, ReplayLine& line) {
  line.stream = text_of(value);
}

struct Member {
  std::string_view key;
  Kind kind;
  /// It says what the line does, and a line has exactly one such member.
  bool is_action;
  void (*read)(Json value, ReplayLine& line);
};

constexpr std::array kMembers = {
    Member{"row", Kind::Event, true, read_row},
    Member{"signal", Kind::Event, true, read_signal},
    Member{"watermark", Kind::Event, true, read_watermark},
    Member{"malformed", Kind::Event, true, read_malformed},
    Member{"stream", Kind::Event, false, read_name},
    Member{"op", Kind::Event, false, read_op},
    Member{"unchanged", Kind::Event, false, read_names<&ReplayLine::unchanged>},
    Member{"former", Kind::Event, false, read_former},
    Member{"waited_ms", Kind::Event, false, read_waited},
    Member{"early", Kind::Event, false, read_early},
    Member{"quoted_json", Kind::Event, false,
           [](Json v, ReplayLine& l) { l.has_quoted_json = v.get_bool(); }},
    Member{"port", Kind::Event, false,
           [](Json v, ReplayLine& l) { l.port = v.get_uint64().value(); }},
    Member{"moves_watermark", Kind::Event, false,
           [](Json v, ReplayLine& l) { l.event.moves_watermark = v.get_bool(); }},
    Member{"clock_ms", Kind::Clock, true, read_clock},
    Member{"echo", Kind::Echo, true,
           [](Json v, ReplayLine& l) { l.json = json_quoted(text_of(v)); }},
    Member{"metrics", Kind::Metrics, true, read_true},
    Member{"restart", Kind::Restart, true, read_true},
    Member{"reloaded", Kind::Reloaded, true, read_name},
    Member{"stop", Kind::Stop, true, read_true},
    Member{"started_at", Kind::Start, true, read_start},
    Member{"clock_zero", Kind::Start, false, read_clock_zero},
    Member{"declare", Kind::Declare, true, read_name},
    Member{"columns", Kind::Declare, false, read_columns},
    Member{"primary_key", Kind::Declare, false, read_names<&ReplayLine::primary_key>},
    Member{"kind", Kind::Declare, false,
           [](Json v, ReplayLine& l) { l.declares_stream = text_of(v) == "stream"; }},
    Member{"input", Kind::Declare, false,
           [](Json v, ReplayLine& l) { l.declares_input = v.get_bool(); }},
};

const Member& find_member(std::string_view key, const ReplayLine& line) {
  const auto* member = std::ranges::find(kMembers, key, &Member::key);
  if (member == kMembers.end()) {
    std::vector<std::string> keys;
    keys.reserve(kMembers.size());
    for (const Member& known : kMembers) {
      keys.emplace_back(known.key);
    }
    throw line.error(fmt::format("unknown key \"{}\"", key), suggest_name(key, keys));
  }
  return *member;
}

void read_members(simdjson::ondemand::document& document, ReplayLine& line) {
  const Member* first = nullptr;
  size_t actions = 0;
  for (simdjson::ondemand::field field : document.get_object()) {
    const Member& member = find_member(field.unescaped_key().value(), line);
    first = first == nullptr ? &member : first;
    if (member.kind != first->kind) {
      throw line.error(fmt::format(R"("{}" cannot stand beside "{}")", member.key, first->key));
    }
    line.kind = member.kind;
    actions += member.is_action ? 1 : 0;
    try {
      member.read(field.value(), line);
    } catch (const simdjson::simdjson_error& failure) {
      throw line.error(fmt::format("cannot read \"{}\": {}", member.key, failure.what()));
    }
  }
  if (!document.at_end()) {
    throw line.error("there is more text after the JSON object");
  }
  if (actions != 1) {
    throw line.error(
        "a line needs exactly one of row, signal, watermark, clock_ms, echo, metrics and restart");
  }
  if (line.kind == Kind::Event && line.stream.empty()) {
    throw line.error("the event names no \"stream\"");
  }
  if (line.event.kind != EventKind::Rows && (!line.event.ops.empty() || !line.unchanged.empty())) {
    throw line.error(R"(only a "row" can have "op" or "unchanged")");
  }
}

}  // namespace

std::string_view signal_name(EventKind kind) {
  return std::ranges::find(kSignals, kind, &Signal::second)->first;
}

Schema with_quoted_json(Schema columns) {
  for (Field& column : columns) {
    column.type = map_leaves(column.type, [](const Type& leaf) {
      return leaf.id == TypeId::Json ? TypeId::Varchar : leaf;
    });
  }
  return columns;
}

Error ReplayLine::error(std::string_view problem, std::string hint) const {
  return {ErrorKind::Input,
          fmt::format("{}, {}: {}", place.source, place.position, problem),
          {},
          std::move(hint)};
}

struct ReplayReader::State {
  explicit State(const std::string& path) : file(File::for_reading(path)) {}

  /// Without its line break.
  std::optional<std::string> next_text() {
    size_t end = buffer.find('\n', start);
    while (end == std::string::npos) {
      buffer.erase(0, std::exchange(start, 0));
      const size_t known = buffer.size();
      if (known > limits::kRecordBytes) {
        throw Error(ErrorKind::Limit,
                    fmt::format("{}, line {}: a record is larger than {} MiB", file.path(),
                                number + 1, limits::kRecordBytes >> 20));
      }
      buffer.append(piece.data(), file.read_some(piece));
      if (buffer.empty()) {
        return std::nullopt;
      }
      if (buffer.size() == known) {
        buffer += '\n';
      }
      end = buffer.find('\n', known);
    }
    ++number;
    const size_t begin = std::exchange(start, end + 1);
    return buffer.substr(begin, end - begin);
  }

  File file;
  std::array<char, size_t{64} << 10> piece{};
  std::string buffer;
  size_t start = 0;
  uint64_t number = 0;
  simdjson::ondemand::parser parser;
};

ReplayReader::ReplayReader(const std::string& path) : state_(std::make_unique<State>(path)) {}

ReplayReader::~ReplayReader() = default;

std::optional<ReplayLine> ReplayReader::next() {
  std::optional<std::string> text = state_->next_text();
  while (text && text->find_first_not_of(" \t\r") == std::string::npos) {
    text = state_->next_text();
  }
  if (!text) {
    return std::nullopt;
  }
  if (text->starts_with(kByteOrderMark)) {
    text->erase(0, kByteOrderMark.size());
  }
  const simdjson::padded_string padded(*text);
  ReplayLine line;
  line.place = {state_->file.path(), fmt::format("line {}", state_->number), std::move(*text)};
  try {
    simdjson::ondemand::document document = state_->parser.iterate(padded);
    read_members(document, line);
  } catch (const simdjson::simdjson_error& failure) {
    throw line.error(fmt::format("not a JSON object: {}", failure.what()));
  }
  return line;
}

}  // namespace tenon::job
