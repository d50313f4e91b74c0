#include "job/reports/row_reports.h"

#include <fmt/format.h>

#include "common/names.h"
#include "common/text/nested_text.h"
#include "connectors/formats/lines/json_rows.h"
#include "job/spec/wording.h"

namespace tenon::job {
namespace {

std::string place_members(const runtime::Place& place) {
  return fmt::format(R"("source":{},"position":{})", json_quoted(place.source),
                     json_quoted(place.position));
}

std::string reject_line(const runtime::Reject& reject) {
  std::string line =
      fmt::format(R"({{"relation":{},{},"raw":{},"reason":{},"late":{})",
                  json_quoted(reject.relation), place_members(reject.place),
                  json_quoted(reject.place.raw), json_quoted(reject.reason), reject.late);
  if (reject.place.raw.empty() && reject.batch != nullptr && reject.columns != nullptr) {
    line += R"(,"row":)";
    io::JsonRows(*reject.columns).append(*reject.batch, reject.row, line);
  }
  return line + '}';
}

std::string miss_line(const runtime::Miss& miss) {
  std::string line = fmt::format(R"({{"join":{},"key":{},"reason":"{}")", json_quoted(miss.join),
                                 key_json(miss.key), name_of(miss.reason));
  if (!miss.conjunct.empty()) {
    line += R"(,"conjunct":)" + json_quoted(miss.conjunct);
  }
  if (miss.origin != nullptr) {
    line += ',' + place_members(miss.origin->place_of(miss.row));
  }
  return line + '}';
}

}  // namespace

std::string key_json(std::span<const Value> key) {
  std::string json = "[";
  for (const Value& value : key) {
    json += json.size() > 1 ? "," : "";
    append_json(value.type(), value.is_null() ? std::nullopt : std::optional(value.datum()), json);
  }
  return json + ']';
}

runtime::Options RowReports::engine_options() {
  runtime::Options options = job_.engine_options();
  options.on_late = [this](const runtime::Reject& reject) { on_late(reject); };
  if (!job_.spec.rejects.empty()) {
    options.on_reject = [this](const runtime::Reject& reject) {
      if (rejects_) {
        rejects_->append(reject_line(reject));
        ++rejected_rows_;
      }
    };
  }
  if (!job_.spec.misses.empty()) {
    options.on_miss = [this](const runtime::Miss& miss) {
      if (misses_) {
        misses_->append(miss_line(miss));
      }
    };
  }
  return options;
}

void RowReports::open(uint64_t rejects_length, uint64_t misses_length) {
  if (!job_.spec.rejects.empty()) {
    rejects_.emplace(job_.spec.rejects, job_.patience, rejects_length);
  }
  if (!job_.spec.misses.empty()) {
    misses_.emplace(job_.spec.misses, job_.patience, misses_length);
  }
}

void RowReports::on_late(const runtime::Reject& reject) {
  if (rejects_) {
    rejects_->append(reject_line(reject));
  }
  if (++late_rows_ < next_late_warning_) {
    return;
  }
  next_late_warning_ *= 10;
  const std::string row =
      fmt::format("{}, {}: {}", reject.place.source, reject.place.position, reject.reason);
  if (late_rows_ > 1) {
    job_.supervisor.warn(
        fmt::format("{} late rows so far; the last at {}", grouped(late_rows_), row), {});
    return;
  }
  job_.supervisor.warn(
      fmt::format("a late row of \"{}\" was not joined: {}", reject.relation, row),
      rejects_ ? "" : "--rejects PATH keeps late rows; a longer watermark delay admits them");
}

void RowReports::flush() {
  for (LogFile* file : {rejects(), misses()}) {
    if (file != nullptr) {
      file->flush();
    }
  }
}

void RowReports::sync() {
  for (LogFile* file : {rejects(), misses()}) {
    if (file != nullptr) {
      file->sync();
    }
  }
}

void RowReports::finish() {
  flush();
  const std::string where = rejects_ ? fmt::format("; see '{}'", job_.spec.rejects) : "";
  if (rejected_rows_ > 0) {
    job_.supervisor.warn(fmt::format("{} rejected{}", counted(rejected_rows_, "row"), where), {});
  }
  if (late_rows_ > 0) {
    job_.supervisor.warn(fmt::format("{} not joined{}", counted(late_rows_, "late row"), where),
                         {});
  }
}

}  // namespace tenon::job
