#include <optional>

#include <malloc.h>

#include "common/error.h"
#include "connectors/filesystems/local/outlet.h"
#include "connectors/output.h"
#include "frontend/parser.h"
#include "job/explain.h"
#include "job/files/code_folder.h"
#include "job/replay.h"
#include "job/run.h"
#include "tools/check/check.h"
#include "tools/cli/arguments.h"
#include "tools/cli/certificates.h"
#include "tools/cli/console.h"
#include "tools/cli/log.h"
#include "tools/cli/signals.h"
#include "tools/cli/terminal.h"

namespace tenon::cli {
namespace {

/// A reader frees its buffers after each row group. If they went back to the system each time,
/// touching them afresh would take a fifth of a scan.
void keep_freed_memory() {
  constexpr int kLargestFromHeap = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargestFromHeap);
}

void explain(const Arguments& arguments, Terminal& terminal) {
  const job::ExplainRequest& request = arguments.explain;
  const std::string text = job::explain(arguments.spec, request, terminal);
  const bool is_plan = request.stage == job::Stage::Bound || request.stage == job::Stage::Plan;
  if (is_plan && request.format == driver::ExplainFormat::Text) {
    print_plan(text);
  } else {
    print(text);
  }
}

/// Leaves the script in `script`, so that an error can quote it.
int dispatch(int count, const char* const* words, job::Script& script) {
  std::optional<Arguments> arguments = parse_arguments(count, words);
  if (!arguments) {
    return 0;
  }
  if (arguments->command == Command::Check) {
    Terminal terminal(false);
    return run_check(arguments->check, arguments->spec, terminal);
  }
  job::JobSpec& spec = arguments->spec;
  if (!spec.script.path.empty()) {
    spec.script = job::read_script(spec.script.path);
  }
  script = spec.script;
  Terminal terminal(arguments->command == Command::Run && spec.output_is_stdout());
  switch (arguments->command) {
    case Command::Explain:
      explain(*arguments, terminal);
      return 0;
    case Command::Replay:
      job::replay(spec, terminal, print);
      return 0;
    default:
      hold_reload_signal(true);
      return job::run(spec, terminal) == job::Outcome::Complete ? 0 : stopped_exit_code();
  }
}

}  // namespace
}  // namespace tenon::cli

int main(int argc, char** argv) {
  tenon::cli::reserve_standard_descriptors();
  tenon::cli::ignore_write_signals();
  tenon::cli::keep_freed_memory();
  tenon::cli::trust_system_certificates();
  tenon::job::Script script;
  try {
    tenon::job::keep_code_on_disk();
    return tenon::cli::dispatch(argc, argv, script);
  } catch (const tenon::io::OutputClosed&) {
    return 0;
  } catch (const tenon::io::OutputStalled&) {
    return tenon::cli::stopped_exit_code();
  } catch (...) {
    const tenon::Error error = tenon::current_error();
    tenon::cli::log_error(error, tenon::frontend::hide_option_values(script.sql), script.path);
    return tenon::exit_code_of(error.kind());
  }
}
