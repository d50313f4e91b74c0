#include "job/recording/recorder.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/names.h"
#include "common/text/calendar.h"
#include "common/text/convert.h"
#include "job/recording/replay_lines.h"
#include "runtime/scheduler/clock.h"

namespace tenon::job {
namespace {

using runtime::EventKind;
using runtime::Port;

/// Lets a replay bind the script without the files from which the columns were inferred.
std::string declaration(const Port& port, const bound::Relation& relation) {
  std::vector<std::string> columns;
  for (const Field& column : port.columns) {
    columns.push_back(fmt::format(R"({{"name":{},"type":{}}})", json_quoted(column.name),
                                  json_quoted(column.type.name())));
  }
  std::string key;
  if (relation.inferred && !relation.primary_key.empty()) {
    const auto name_of = [&](size_t column) { return json_quoted(port.columns[column].name); };
    key = fmt::format(R"(,"primary_key":[{}])",
                      fmt::join(relation.primary_key | std::views::transform(name_of), ","));
  }
  return fmt::format(R"({{"declare":{},"kind":"{}","input":{},"columns":[{}]{}}})",
                     json_quoted(port.name), relation.is_stream ? "stream" : "table",
                     relation.input.has_value(), fmt::join(columns, ","), key);
}

std::string start_line(int64_t started_at, std::optional<int64_t> zero) {
  const auto text_of = [](int64_t time) {
    return json_quoted(format_value(TypeId::TimestampTz, Datum::of(time)));
  };
  return fmt::format(R"({{"started_at":{},"clock_zero":{}}})", text_of(started_at),
                     zero ? text_of(*zero) : "null");
}

std::string watermark_text(const runtime::Event& event) {
  return event.watermark_nanos == 0
             ? format_value(TypeId::Timestamp, Datum::of(event.watermark))
             : format_value(TypeId::TimestampNs, Datum::of(event.watermark_in(1000)));
}

}  // namespace

Recorder::Recorder(const std::string& path, const driver::Query& query,
                   const runtime::WallClock* wall_clock, io::Patience& patience)
    : file_(path, patience), has_zone_(query.bound().settings.zone != nullptr) {
  if (wall_clock != nullptr) {
    file_.append(start_line(*query.bound().started_at, wall_clock->zero()));
  }
  const std::vector<Port>& ports = query.ports();
  for (const Port& port : ports) {
    std::string opening = R"({"stream":)" + json_quoted(port.name);
    const auto first = std::ranges::find(ports, port.relation, &Port::relation);
    if (std::ranges::count(ports, port.relation, &Port::relation) > 1) {
      opening += fmt::format(R"(,"port":{})", streams_.size());
    }
    if (&*first == &port) {
      file_.append(declaration(port, query.bound().relations[port.relation]));
    }
    const Schema quoted = with_quoted_json(port.columns);
    if (!std::ranges::equal(quoted, port.columns, {}, &Field::type, &Field::type)) {
      opening += R"(,"quoted_json":true)";
    }
    streams_.push_back({opening, port.columns, io::JsonRows(quoted)});
  }
}

void Recorder::set_clock(int64_t now, bool due) {
  now_ = now;
  if (due) {
    write_clock();
  }
}

void Recorder::write_clock() {
  if (now_ != written_time_) {
    written_time_ = now_;
    file_.append(fmt::format(R"({{"clock_ms":{}}})", now_ / runtime::kMillisecond));
  }
}

void Recorder::record(size_t port, const runtime::Event& event, size_t begin, size_t end) {
  write_clock();
  const Stream& stream = streams_[port];
  if (event.kind == EventKind::Rows) {
    for (size_t row = begin; row < end; ++row) {
      write_row(stream, event, row);
    }
  } else if (event.kind == EventKind::Watermark) {
    file_.append(fmt::format(R"({},"watermark":"{}{}"}})", stream.opening, watermark_text(event),
                             has_zone_ && is_finite_timestamp(event.watermark) ? "+00" : ""));
  } else if (event.kind == EventKind::Malformed) {
    file_.append(fmt::format(R"({},"malformed":{}}})", stream.opening, json_quoted(event.fault)));
  } else {
    file_.append(fmt::format(R"({},"signal":"{}"}})", stream.opening, signal_name(event.kind)));
  }
}

void Recorder::write_row(const Stream& stream, const runtime::Event& event, size_t row) {
  line_ = stream.opening;
  if (!event.ops.empty() && event.ops[row] != runtime::Op::Insert) {
    line_ += fmt::format(R"(,"op":"{}")", name_of(event.ops[row]));
  }
  if (!event.moves_watermark) {
    line_ += R"(,"moves_watermark":false)";
  }
  if (!event.unchanged_columns.empty()) {
    std::vector<std::string> names;
    names.reserve(event.unchanged_columns.size());
    for (const size_t column : event.unchanged_columns) {
      names.push_back(json_quoted(stream.columns[column].name));
    }
    line_ += fmt::format(R"(,"unchanged":[{}])", fmt::join(names, ","));
  }
  if (event.former.rows > 0) {
    line_ += R"(,"former":)";
    stream.rows.append(event.former, 0, line_);
  }
  if (event.arrived && *event.arrived < now_) {
    line_ += fmt::format(R"(,"waited_ms":{})", (now_ - *event.arrived) / runtime::kMillisecond);
  }
  if (std::ranges::binary_search(event.early_rows, row)) {
    line_ += R"(,"early":true)";
  }
  line_ += R"(,"row":)";
  stream.rows.append(event.batch, row, line_);
  line_ += '}';
  file_.append(line_);
}

void Recorder::mark_reload(const std::string& table) {
  file_.append(fmt::format(R"({{"reloaded":{}}})", json_quoted(table)));
}

void Recorder::mark_stop() {
  file_.append(R"({"stop":true})");
}

}  // namespace tenon::job
