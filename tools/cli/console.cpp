#include "tools/cli/console.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/names.h"
#include "connectors/filesystems/local/outlet.h"
#include "connectors/output.h"
#include "job/files/files.h"
#include "tools/cli/signals.h"

namespace tenon::cli {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kCyan = "1;36";

bool progress_is_shown = false;

bool is_capable_terminal(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

bool wants_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return (refusal == nullptr || *refusal == '\0') && is_capable_terminal(descriptor);
}

std::string painted(std::string_view text, std::string_view colour) {
  return fmt::format("\x1b[{}m{}\x1b[0m", colour, text);
}

/// Colours what stands before the first colon of a line such as `warning: ...`, or an underline.
std::string painted_line(std::string_view line) {
  const size_t indent = std::min(line.find_first_not_of(" |"), line.size());
  const std::string_view margin = line.substr(0, indent);
  const std::string_view body = line.substr(indent);
  if (body.starts_with('^')) {
    return fmt::format("{}{}", margin, painted(body, kRed));
  }
  const std::string_view label = body.substr(0, body.find(':'));
  std::string_view colour;
  if (label.starts_with("error[")) {
    colour = kRed;
  } else if (label == "warning") {
    colour = kYellow;
  } else if (label == "help" || label == "note" || label == "hint") {
    colour = kCyan;
  } else {
    return std::string(line);
  }
  return fmt::format("{}{}{}", margin, painted(label, colour), body.substr(label.size()));
}

/// With `headings`, a line that is not indented is bold.
std::string painted_lines(std::string_view text, bool headings) {
  std::string result;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part);
    const std::string coloured = painted_line(line);
    const bool is_heading = headings && coloured == line && !line.empty() && line[0] != ' ';
    result += (is_heading ? painted(line, kBold) : coloured) + '\n';
  }
  if (!result.empty()) {
    result.pop_back();
  }
  return result;
}

bool was_signalled() {
  return stop_signal() != 0;
}

/// A message that cannot be shown has nowhere else to go, so failure is ignored.
void write_stderr(std::string_view text) {
  static std::mutex mutex;
  static io::Patience patience(was_signalled);
  static io::Outlet outlet(STDERR_FILENO, "standard error", patience);
  const std::scoped_lock lock(mutex);
  try {
    std::ignore = outlet.write(text);
  } catch (const io::OutputStalled&) {  // NOLINT(bugprone-empty-catch)
  }
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0) {
      ::open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

void print(std::string_view text) {
  erase_progress();
  static io::Patience patience(was_signalled);
  static io::Outlet outlet(STDOUT_FILENO, "standard output", patience);
  if (outlet.write(text)) {
    return;
  }
  if (errno == EPIPE) {
    throw io::OutputClosed{};
  }
  job::throw_io_error("write", "standard output");
}

void print_plan(std::string_view text) {
  print(wants_colour(STDOUT_FILENO) ? painted_lines(text, true) : std::string(text));
}

void show_message(std::string_view text) {
  erase_progress();
  write_stderr(wants_colour(STDERR_FILENO) ? painted_lines(text, false) : std::string(text));
}

void show_progress(std::string_view label, std::optional<double> share) {
  constexpr size_t kBarWidth = 24;
  if (!is_capable_terminal(STDERR_FILENO)) {
    return;
  }
  std::string line;
  if (share) {
    const double done = std::clamp(*share, 0.0, 1.0);
    const std::string bar(static_cast<size_t>(done * kBarWidth), '#');
    line = fmt::format("[{:-<{}}] {:3.0f}% ", bar, kBarWidth, 100 * done);
  }
  line += printable(label);
  // A line that wraps could not be erased.
  write_stderr(fmt::format("\r{:.{}}\x1b[K", line, terminal_width() - 1));
  progress_is_shown = true;
}

void erase_progress() {
  if (std::exchange(progress_is_shown, false)) {
    write_stderr("\r\x1b[K");
  }
}

}  // namespace tenon::cli
