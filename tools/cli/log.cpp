#include "tools/cli/log.h"

#include <atomic>
#include <chrono>
#include <string>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "common/names.h"
#include "tools/cli/console.h"

namespace tenon::cli {
namespace {

std::atomic<bool> log_is_json = false;
std::atomic<bool> log_has_times = false;

std::string time_now() {
  return fmt::format("{:%FT%T}Z",
                     floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

/// Nothing for an empty value. Bytes that are no UTF-8 are escaped as they are in text.
std::string json_member(std::string_view name, std::string_view value) {
  return value.empty() ? "" : fmt::format(R"(,"{}":{})", name, json_quoted(printable(value)));
}

void log_object(std::string_view level, std::string_view message, std::string_view hint,
                std::string_view more = {}) {
  show_message(fmt::format(R"({{"time":"{}","level":"{}"{}{}{}}})"
                           "\n",
                           time_now(), level, json_member("message", message),
                           json_member("hint", hint), more));
}

/// One write, so that whoever reads a pipe gets the hint together with its message.
void log_text(std::string text) {
  if (log_has_times) {
    text.insert(text.find('\n'), fmt::format(" [{}]", time_now()));
  }
  show_message(text);
}

/// `SCRIPT:LINE:COLUMN`, if a rendered error has a place.
std::string_view place_in(std::string_view rendered) {
  constexpr std::string_view kArrow = "--> ";
  std::string_view line = rendered.substr(rendered.find('\n') + 1);
  line = line.substr(0, line.find('\n'));
  return line.starts_with(' ') ? line.substr(line.find(kArrow) + kArrow.size()) : "";
}

}  // namespace

void log_as_json(bool is_json) {
  log_is_json = is_json;
}

bool logs_as_json() {
  return log_is_json;
}

void log_times() {
  log_has_times = true;
}

void log_error(const Error& error, std::string_view sql, std::string_view origin) {
  const std::string rendered = error.render(sql, origin);
  if (log_is_json) {
    log_object(
        "error", error.message(), error.hint(),
        json_member("kind", name_of(error.kind())) + json_member("place", place_in(rendered)));
  } else {
    log_text(rendered);
  }
}

void warn(std::string_view message, std::string_view hint) {
  if (log_is_json) {
    log_object("warning", message, hint);
  } else {
    const std::string help = hint.empty() ? "" : fmt::format("help: {}\n", printable(hint));
    log_text(fmt::format("warning: {}\n{}", printable(message), help));
  }
}

void note(std::string_view message) {
  if (log_is_json) {
    log_object("info", message, {});
  } else {
    log_text(fmt::format("note: {}\n", printable(message)));
  }
}

}  // namespace tenon::cli
