#include "job/reports/row_reports.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "common/text/base64.h"
#include "common/text/nested_text.h"
#include "connectors/bytes/byte_scan.h"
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
  if (!io::is_utf8(reject.place.raw)) {
    Arena arena;
    line += fmt::format(R"(,"raw_base64":"{}")", format_base64(reject.place.raw, arena));
  }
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

io::kafka::LogEntry reject_message(const runtime::Reject& reject) {
  io::kafka::LogEntry entry{reject.place.raw,
                            {{"tenon.relation", reject.relation},
                             {"tenon.source", reject.place.source},
                             {"tenon.position", reject.place.position},
                             {"tenon.reason", reject.reason},
                             {"tenon.late", reject.late ? "true" : "false"}}};
  if (entry.value.empty() && reject.batch != nullptr && reject.columns != nullptr) {
    io::JsonRows(*reject.columns).append(*reject.batch, reject.row, entry.value);
  }
  return entry;
}

io::kafka::LogEntry miss_message(const runtime::Miss& miss) {
  io::kafka::LogEntry entry{.headers = {{"tenon.join", miss.join},
                                        {"tenon.key", key_json(miss.key)},
                                        {"tenon.reason", std::string(name_of(miss.reason))}}};
  if (!miss.conjunct.empty()) {
    entry.headers.emplace_back("tenon.conjunct", miss.conjunct);
  }
  if (miss.origin != nullptr) {
    runtime::Place place = miss.origin->place_of(miss.row);
    entry.value = std::move(place.raw);
    entry.headers.emplace_back("tenon.source", std::move(place.source));
    entry.headers.emplace_back("tenon.position", std::move(place.position));
  }
  return entry;
}

std::string untimely_text(const runtime::Reject& reject) {
  return fmt::format("{}, {}: {}{}", reject.place.source, reject.place.position, reject.reason,
                     reject.cause.empty() ? "" : ", moved there by " + reject.cause);
}

uint64_t unavailable_values_in(const runtime::Engine& engine) {
  uint64_t values = 0;
  const runtime::Metrics metrics = engine.metrics();
  for (const runtime::JoinMetrics& join : metrics.joins) {
    values += join.unavailable_values;
  }
  return values;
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
  options.on_late = [this](const runtime::Reject& reject) {
    if (keeps_rejects()) {
      write_reject(report_of(reject));
    }
    reject.early ? on_early(reject) : on_late(reject);
  };
  if (!job_.spec.rejects.empty()) {
    options.on_reject = [this](const runtime::Reject& reject) { on_reject(reject); };
  }
  if (!job_.spec.misses.empty()) {
    options.on_miss = [this](const runtime::Miss& miss) {
      if (misses_) {
        misses_->append(miss_line(miss));
      } else if (misses_topic_) {
        misses_topic_->append(miss_message(miss));
      }
    };
  }
  return options;
}

void RowReports::open(uint64_t rejects_length, uint64_t misses_length) {
  if (io::looks_like_url(job_.spec.rejects)) {
    rejects_topic_.emplace(job_.spec.rejects, "--rejects", transactions_, job_.inputs.host());
  } else if (!job_.spec.rejects.empty()) {
    rejects_.emplace(job_.spec.rejects, job_.patience, rejects_length);
  }
  if (io::looks_like_url(job_.spec.misses)) {
    misses_topic_.emplace(job_.spec.misses, "--misses", transactions_, job_.inputs.host());
  } else if (!job_.spec.misses.empty()) {
    misses_.emplace(job_.spec.misses, job_.patience, misses_length);
  }
}

bool RowReports::Tally::add() {
  const bool is_due = ++count >= next_warning;
  next_warning *= is_due ? 10 : 1;
  return is_due;
}

RowReports::Report RowReports::report_of(const runtime::Reject& reject) const {
  return rejects_topic_ ? Report(reject_message(reject)) : Report(reject_line(reject));
}

void RowReports::write_reject(const Report& report) {
  if (rejects_topic_) {
    rejects_topic_->append(std::get<io::kafka::LogEntry>(report));
  } else {
    rejects_->append(std::get<std::string>(report));
  }
}

void RowReports::on_reject(const runtime::Reject& reject) {
  if (std::this_thread::get_id() != own_thread_) {
    reloading_.push_back(report_of(reject));
  } else if (keeps_rejects()) {
    write_reject(report_of(reject));
    ++rejected_rows_;
  }
}

void RowReports::end_reload(bool is_swapped) {
  std::vector<Report> lines = std::exchange(reloading_, {});
  const std::scoped_lock guard(reloaded_mutex_);
  if (is_swapped) {
    std::ranges::move(lines, std::back_inserter(reloaded_));
  }
}

void RowReports::on_late(const runtime::Reject& reject) {
  if (!late_.add()) {
    return;
  }
  const std::string row = untimely_text(reject);
  if (late_.count > 1) {
    job_.supervisor.warn(
        fmt::format("{} late rows so far; the last at {}", grouped(late_.count), row), {});
    return;
  }
  job_.supervisor.warn(
      fmt::format("a late row of \"{}\" was not joined: {}", reject.relation, row),
      keeps_rejects() ? ""
                      : "--rejects PATH keeps late rows; a longer watermark delay admits them; "
                        "max_time_jump keeps a row from a wrong clock from moving the watermark");
}

void RowReports::on_early(const runtime::Reject& reject) {
  if (early_.add()) {
    job_.supervisor.warn(
        fmt::format("{} of \"{}\" set aside so far; the last at {}",
                    counted(early_.count, "early row"), reject.relation, untimely_text(reject)),
        "if the stream has really paused for that long, raise max_time_jump");
  }
}

void RowReports::start_from(const runtime::Engine& engine) {
  unavailable_values_ = unavailable_values_in(engine);
}

void RowReports::watch_unavailable(const runtime::Engine& engine, size_t port,
                                   const runtime::Event& event) {
  if (event.unchanged_columns.empty()) {
    return;
  }
  const uint64_t before = std::exchange(unavailable_values_, unavailable_values_in(engine));
  if (unavailable_values_ == before || !incomplete_.add()) {
    return;
  }
  const runtime::Port& stream = engine.ports()[port];
  const runtime::Place place = event.origin->place_of(0);
  job_.supervisor.warn(
      fmt::format(
          "{}, {}: the update leaves out \"{}\" of {}, and no earlier value is known, so it "
          "is NULL ({} so far)",
          place.source, place.position, stream.columns[event.unchanged_columns[0]].name,
          stream.name, counted(incomplete_.count, "such row")),
      "REPLICA IDENTITY FULL makes PostgreSQL send it; WITH (unavailable = 'error') stops instead");
}

void RowReports::flush() {
  std::unique_lock guard(reloaded_mutex_);
  const std::vector<Report> reloaded = std::exchange(reloaded_, {});
  guard.unlock();
  for (const Report& report : reloaded) {
    write_reject(report);
    ++rejected_rows_;
  }
  for (LogFile* file : {rejects(), misses()}) {
    if (file != nullptr) {
      file->flush();
    }
  }
  for (auto* topic : {&rejects_topic_, &misses_topic_}) {
    if (*topic) {
      (*topic)->flush();
    }
  }
}

void RowReports::sync() {
  for (LogFile* file : {rejects(), misses()}) {
    if (file != nullptr) {
      file->sync();
    }
  }
  sync_topics();
}

void RowReports::sync_topics() {
  for (auto* topic : {&rejects_topic_, &misses_topic_}) {
    if (*topic) {
      (*topic)->sync();
    }
  }
}

void RowReports::finish() {
  flush();
  sync_topics();
  const std::string where = rejects_ ? fmt::format("; see '{}'", job_.spec.rejects) : "";
  if (rejected_rows_ > 0) {
    job_.supervisor.warn(fmt::format("{} rejected{}", counted(rejected_rows_, "row"), where), {});
  }
  for (const auto& [tally, kind] : {std::pair{late_, "late row"}, {early_, "early row"}}) {
    if (tally.count > 0) {
      job_.supervisor.warn(fmt::format("{} not joined{}", counted(tally.count, kind), where), {});
    }
  }
}

}  // namespace tenon::job
