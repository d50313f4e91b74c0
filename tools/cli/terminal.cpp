#include "tools/cli/terminal.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/console.h"
#include "tools/cli/log.h"
#include "tools/cli/signals.h"

namespace tenon::cli {
namespace {

bool stdout_is_pipe() {
  struct stat status{};
  return ::fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
}

}  // namespace

Terminal::Terminal(bool rows_go_to_stdout)
    : rows_are_piped_(rows_go_to_stdout && stdout_is_pipe()),
      rows_are_shown_(rows_go_to_stdout && isatty(STDOUT_FILENO) == 1),
      wants_progress_(isatty(STDERR_FILENO) == 1 && !logs_as_json()) {}

Terminal::~Terminal() {
  erase_progress();
}

void Terminal::warn(std::string_view message, std::string_view hint) {
  cli::warn(message, hint);
}

void Terminal::inform(std::string_view message) {
  note(message);
}

void Terminal::on_live() {
  log_times();
}

void Terminal::on_wait(std::string_view awaited, int64_t waited) {
  note(fmt::format("still waiting after {} s for {}", waited / runtime::kSecond, awaited));
}

void Terminal::on_progress(std::string_view label, std::optional<double> share) {
  show_progress(label, share);
}

int Terminal::on_start(bool is_bounded) {
  erase_progress();
  // Rows that are piped on may well end up on the terminal, where a bar would garble them.
  if (rows_are_piped_ || (rows_are_shown_ && !is_bounded)) {
    wants_progress_ = false;
  }
  // Until here a signal simply kills.
  return catch_stop_signals();
}

int Terminal::on_planned(bool can_reload) {
  const int descriptor = can_reload ? catch_reload_signal() : -1;
  hold_reload_signal(false);
  return descriptor;
}

void Terminal::before_output() {
  if (rows_are_shown_) {
    wants_progress_ = false;
    erase_progress();
  }
}

bool Terminal::wants_stop() const {
  return stop_signal() != 0;
}

}  // namespace tenon::cli
