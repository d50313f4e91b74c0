#include <optional>

#include "common/error.h"
#include "connectors/output.h"
#include "frontend/parser.h"
#include "job/files/files.h"
#include "tools/check/check.h"
#include "tools/cli/commands.h"
#include "tools/cli/console.h"
#include "tools/cli/signals.h"

namespace tenon::cli {
namespace {

/// Leaves the script in `script`, so that an error can quote it.
int dispatch(int count, const char* const* words, Script& script) {
  const std::optional<Arguments> arguments = parse_arguments(count, words);
  if (!arguments) {
    return 0;
  }
  if (arguments->command == Command::Check) {
    return run_check(arguments->plan_paths, arguments->update);
  }
  script = load_script(*arguments);
  switch (arguments->command) {
    case Command::Explain:
      return explain(*arguments, script);
    case Command::Replay:
      return replay(*arguments, script);
    default:
      return run(*arguments, script);
  }
}

}  // namespace
}  // namespace tenon::cli

int main(int argc, char** argv) {
  tenon::cli::reserve_standard_descriptors();
  tenon::cli::ignore_write_signals();
  tenon::cli::Script script;
  try {
    return tenon::cli::dispatch(argc, argv, script);
  } catch (const tenon::io::OutputClosed&) {
    return 0;
  } catch (...) {
    const tenon::Error error = tenon::current_error();
    tenon::cli::show_error(
        error.render(tenon::frontend::hide_option_values(script.sql), script.path));
    return tenon::exit_code_of(error.kind());
  }
}
