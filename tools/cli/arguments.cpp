#include "tools/cli/arguments.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <ranges>
#include <string_view>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/error.h"
#include "common/machine.h"
#include "common/names.h"
#include "common/url.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/output.h"
#include "frontend/lexemes.h"
#include "tools/cli/console.h"
#include "tools/cli/log.h"

namespace tenon::cli {
namespace {

constexpr int kMostThreads = 1024;

constexpr const char* kExamples = R"help(
EXAMPLES:
  tenon run -c "SELECT o.*, u.name FROM o LEFT JOIN u USING (user_id)" \
      --stream o=orders.csv --table u=users.parquet -o out.parquet
  tenon explain job.sql --analyze

`tenon COMMAND --help` lists the options of a command.
)help";

/// Reads `500ms`, `10s`, `1.5m` or `2h` as microseconds.
int64_t parse_duration(std::string_view option, std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 4> kUnits = {
      {{"ms", 1e3}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}}};
  constexpr double kLongest = 1e15;
  double count = 0;
  const char* rest = std::from_chars(text.begin(), text.end(), count).ptr;
  for (const auto& [unit, micros] : kUnits) {
    const double length = count * micros;
    if (unit == std::string_view(rest, text.end()) && length >= 1 && length < kLongest) {
      return static_cast<int64_t>(length);
    }
  }
  throw Error(ErrorKind::Usage, fmt::format("{}: '{}' is not a length of time", option, text), {},
              "write a number above 0 and a unit, such as 500ms, 10s, 5m or 1h");
}

void add_input(const std::string& text, bool is_stream, std::vector<job::InputSpec>& inputs) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size() || is_url(text)) {
    throw Error(ErrorKind::Usage, fmt::format("{} takes NAME=PATH, not '{}'",
                                              is_stream ? "--stream" : "--table", text));
  }
  job::InputSpec input{text.substr(0, equals), text.substr(equals + 1), is_stream};
  for (const job::InputSpec& other : inputs) {
    if (same_name(other.name, input.name)) {
      throw Error(ErrorKind::Usage, fmt::format("the input \"{}\" is given twice", input.name), {},
                  "a glob such as 'part-*.csv' gives one relation several files");
    }
  }
  inputs.push_back(std::move(input));
}

/// No message shows the value, which may be a secret.
void add_parameter(const std::string& text, Parameters& parameters) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw Error(ErrorKind::Usage, "--param takes NAME=VALUE");
  }
  const size_t colons = std::min(text.find("::"), equals);
  const std::string name = text.substr(0, colons);
  const Parameter given{
      .value = text.substr(equals + 1),
      .type = colons < equals ? text.substr(colons + 2, equals - colons - 2) : ""};
  if (!parameters.emplace(lower_ascii(name), given).second) {
    throw Error(ErrorKind::Usage, fmt::format("the parameter ${} is given twice", printable(name)));
  }
}

class Parser {
 public:
  Parser() {
    spec_.threads = usable_processors();
    app_.set_version_flag("--version", "tenon " TENON_VERSION, "Print the version and exit");
    app_.require_subcommand(0, 1);
    app_.allow_extras();
    add_run();
    add_explain();
    add_replay();
    add_check();
  }

  std::optional<Arguments> parse(int count, const char* const* words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::CallForVersion& version) {
      print(std::string(version.what()) + '\n');
      return std::nullopt;
    } catch (const CLI::Success&) {
      print(app_.help() + (app_.get_subcommands().empty() ? kExamples : ""));
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw Error(ErrorKind::Usage, error.what(), {}, help_hint());
    }
    refuse_unknown_words();
    finish();
    return std::move(arguments_);
  }

 private:
  CLI::App& add_command(Command command, const char* name, const char* description) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.callback([this, command] { arguments_.command = command; });
    return app;
  }

  static CLI::Option* add_path(CLI::App& app, const char* name, std::string& path,
                               const char* description) {
    const auto is_given = [](const std::string& text) {
      return std::string(text.empty() ? "the path is empty" : "");
    };
    return app.add_option(name, path, description)->type_name("PATH")->check(is_given);
  }

  static CLI::Option* add_choice(CLI::App& app, const char* name, std::string& choice,
                                 const char* description, const std::vector<std::string>& choices) {
    return app.add_option(name, choice, description)
        ->option_text(fmt::to_string(fmt::join(choices, "|")))
        ->check(CLI::IsMember(choices));
  }

  void add_tables(CLI::App& app) {
    app.add_option("--table", tables_, "Data for a table: a file, a glob, or - for standard input")
        ->type_name("NAME=PATH")
        ->allow_extra_args(false);
    app.add_option("--param", parameters_, "The value of $NAME in the script")
        ->type_name("NAME[::TYPE]=VALUE")
        ->allow_extra_args(false);
  }

  void add_inputs(CLI::App& app) {
    add_tables(app);
    app.add_option("--stream", streams_, "Data for a stream, given as that of a table is")
        ->type_name("NAME=PATH")
        ->allow_extra_args(false);
  }

  void add_state_folder(CLI::App& app) {
    add_path(app, "--state-dir", spec_.state_folder, "Keep state on disk here (default: $TMPDIR)")
        ->type_name("DIR");
  }

  void add_cache(CLI::App& app) {
    add_path(app, "--cache", spec_.cache, "Keep built tables here, for later runs to share")
        ->type_name("DIR");
  }

  void add_query(CLI::App& app) {
    add_path(app, "script", spec_.script.path, "The SQL script");
    app.add_option("-c", sql_, "The script as text")->type_name("SQL");
    add_inputs(app);
    add_cache(app);
    app.add_option("--threads", spec_.threads, "Threads to use (default: all usable cores)")
        ->option_text("N")
        ->check(CLI::Range(1, kMostThreads));
    add_state_folder(app);
  }

  void add_row_reports(CLI::App& app) {
    add_path(app, "--rejects", spec_.rejects, "Set bad and late rows aside here, and go on");
    add_path(app, "--misses", spec_.misses, "Write each unmatched row here, with the reason");
  }

  void add_folder(CLI::App& app) {
    const auto add = [&](const char* name, const char* form, std::string& text, const char* help) {
      const auto is_given = [](const std::string& given) {
        return std::string(given.empty() ? "the value is empty" : "");
      };
      app.add_option(name, text, help)->option_text(form)->check(is_given);
    };
    add("--partition-by", "COLUMN,...", partition_by_, "Write a folder with Hive's partitions");
    add("--roll-size", "SIZE", roll_size_, "Write a folder of files this large (default: 128MiB)");
    add("--roll-age", "TIME", roll_age_, "End a live job's files at this age (default: 1m)");
    app.add_flag("--append", spec_.folder.append, "Add files to a folder that holds some");
  }

  void add_watching(CLI::App& app) {
    app.add_option("--listen", spec_.listen, "Serve /metrics, /ready and /healthz")
        ->option_text("[HOST:]PORT")
        ->check([](const std::string& given) { return given.empty() ? "the value is empty" : ""; });
    // It takes effect at once, so that it holds for a mistake among the other arguments too.
    add_choice(app, "--log-format", log_format_, "Form of the messages (default: text)",
               {"text", "json"})
        ->each([](const std::string& format) { log_as_json(format == "json"); })
        ->trigger_on_parse();
  }

  void add_run() {
    CLI::App& app = add_command(Command::Run, "run", "Run a query over files and streams");
    add_query(app);
    add_path(app, "-o,--output", spec_.output, "Where rows go (default: standard output)");
    add_choice(app, "--format", spec_.format, "Output format (default: by the extension)",
               {"table", "csv", "tsv", "ndjson", "parquet", "arrow", "avro"});
    app.add_flag("--escape-formulas", spec_.escape_formulas,
                 "Keep a spreadsheet from running CSV text as a formula");
    add_folder(app);
    app.add_flag("--follow", spec_.follow, "Wait for rows appended to the files of streams");
    app.add_option("--reload", reload_,
                   "Look at the tables' sources so often, and load what changed")
        ->option_text("TIME");
    add_path(app, "--metrics", spec_.metrics, "Rewritten each second: JSON, or .prom");
    add_watching(app);
    add_row_reports(app);
    CLI::Option* checkpoint =
        add_path(app, "--checkpoint", spec_.checkpoint, "Save state here, and resume from it");
    checkpoint->type_name("DIR");
    app.add_option("--checkpoint-interval", interval_, "Time between checkpoints (default: 10s)")
        ->option_text("TIME")
        ->needs(checkpoint);
    CLI::Option* changes = app.add_flag("--accept-changes", spec_.accepts_changes,
                                        "Go on with a changed query, and keep what is still valid");
    changes->needs(checkpoint);
    app.add_flag("--accept-losses", spec_.accepts_losses, "Do so even if stored rows are lost")
        ->needs(changes);
    add_path(app, "--record", spec_.record, "Write the events here, for `tenon replay`");
  }

  void add_explain() {
    CLI::App& app = add_command(Command::Explain, "explain", "Show how a query is run, and why");
    add_query(app);
    add_choice(app, "--format", plan_format_, "Form of the plan (default: text)",
               {"text", "json", "dot"});
    add_choice(app, "--stage", stage_, "Stage of the compiler to show (default: plan)",
               {"ast", "bound", "plan", "llvm", "asm"});
    app.add_flag("--analyze", arguments_.explain.analyze, "Run the query; show what each join did");
  }

  void add_replay() {
    CLI::App& app = add_command(Command::Replay, "replay", "Run a query on scripted events");
    add_path(app, "script", spec_.script.path, "The SQL script")->required();
    add_path(app, "events", spec_.events, "JSON lines, or - for standard input")->required();
    add_tables(app);
    add_cache(app);
    add_row_reports(app);
    add_state_folder(app);
  }

  void add_check() {
    CLI::App& app = add_command(Command::Check, "check", "Compare plans with those that were kept");
    app.add_option("paths", arguments_.check.paths, "Scripts, files of cases (*.plan), or folders")
        ->type_name("PATH")
        ->required();
    CLI::Option* update =
        app.add_flag("--update", arguments_.check.update, "Keep the present plans");
    app.add_flag("--allow-errors", arguments_.check.allow_errors,
                 "Keep an error in place of a plan too")
        ->needs(update);
    add_inputs(app);
  }

  std::string help_hint() const {
    const std::vector<CLI::App*> chosen = app_.get_subcommands();
    return fmt::format("see `tenon {}--help`", chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }

  /// The commands, or else the options of the chosen one.
  std::vector<std::string> known_words() const {
    const std::vector<CLI::App*> chosen = app_.get_subcommands();
    if (chosen.empty()) {
      return {"run", "explain", "replay", "check", "--help", "--version"};
    }
    std::vector<std::string> words;
    for (const CLI::Option* option : chosen[0]->get_options()) {
      words.push_back(option->get_name());
    }
    return words;
  }

  void refuse_unknown_words() const {
    const bool has_command = !app_.get_subcommands().empty();
    const std::vector<std::string> extras = app_.remaining(true);
    const auto extra = std::ranges::find_if(extras, [](const auto& word) { return word != "--"; });
    if (extra != extras.end()) {
      const char* problem = has_command ? "unexpected argument" : "unknown command";
      const std::string nearest = suggest_name(extra->substr(0, extra->find('=')), known_words());
      throw Error(ErrorKind::Usage,
                  fmt::format("{} '{}'", extra->starts_with('-') ? "unknown option" : problem,
                              io::looks_like_url(*extra)
                                  ? extra->substr(0, extra->find_first_of(":?")) + "..."
                                  : *extra),
                  {}, nearest.empty() ? help_hint() : nearest);
    }
    if (!has_command) {
      throw Error(ErrorKind::Usage, "a command is needed: run, explain, replay or check", {},
                  help_hint());
    }
  }

  void finish() {
    if (arguments_.command != Command::Check && !sql_ && spec_.script.path.empty()) {
      throw Error(ErrorKind::Usage, "a query is needed: SCRIPT.sql, or -c SQL", {}, help_hint());
    }
    if (sql_ && !spec_.script.path.empty()) {
      throw Error(ErrorKind::Usage,
                  fmt::format("-c excludes a script, but '{}' is given too", spec_.script.path), {},
                  help_hint());
    }
    for (const std::string& table : tables_) {
      add_input(table, false, spec_.inputs);
    }
    for (const std::string& stream : streams_) {
      add_input(stream, true, spec_.inputs);
    }
    if (interval_) {
      spec_.checkpoint_interval = parse_duration("--checkpoint-interval", *interval_);
    }
    if (reload_) {
      spec_.reload = parse_duration("--reload", *reload_);
    }
    for (const std::string& parameter : parameters_) {
      add_parameter(parameter, spec_.parameters);
    }
    finish_folder();
    spec_.script.sql = sql_.value_or("");
    finish_explain();
  }

  void finish_folder() {
    io::FolderOptions& folder = spec_.folder;
    for (const auto name : partition_by_ | std::views::split(',')) {
      folder.partition_by.emplace_back(io::trimmed(std::string_view(name)));
    }
    if (!roll_size_.empty()) {
      folder.roll_size = frontend::size_value(roll_size_).value_or(0);
      if (folder.roll_size == 0) {
        throw Error(ErrorKind::Usage, fmt::format("--roll-size: '{}' is not a size", roll_size_),
                    {}, "write a number above 0 and a unit, such as 500KB, 64MB or 1GiB");
      }
    }
    if (!roll_age_.empty()) {
      folder.roll_age = parse_duration("--roll-age", roll_age_);
    }
    // Each checkpoint ends every file.
    if (folder.is_wanted() && !interval_) {
      spec_.checkpoint_interval = folder.age();
    }
  }

  void finish_explain() {
    using enum job::Stage;
    using enum driver::ExplainFormat;
    const std::map<std::string, job::Stage> stages = {
        {"ast", Ast}, {"bound", Bound}, {"plan", Plan}, {"llvm", Llvm}, {"asm", Assembly}};
    const std::map<std::string, driver::ExplainFormat> formats = {
        {"text", Text}, {"json", Json}, {"dot", Dot}};
    job::ExplainRequest& request = arguments_.explain;
    request.stage = stages.at(stage_);
    request.format = formats.at(plan_format_);
    if (request.stage != Plan && (request.format != Text || request.analyze)) {
      throw Error(ErrorKind::Usage,
                  fmt::format("--stage {} is plain text: {} goes only with the plan", stage_,
                              request.analyze ? "--analyze" : "--format " + plan_format_));
    }
    if (request.analyze && request.format == Dot) {
      throw Error(ErrorKind::Usage, "--analyze takes --format text or json");
    }
  }

  CLI::App app_{"tenon compiles SQL joins to machine code, and runs them on files and streams.",
                "tenon"};
  Arguments arguments_;
  job::JobSpec& spec_ = arguments_.spec;
  std::optional<std::string> sql_;
  std::string stage_ = "plan";
  std::string log_format_;
  std::string plan_format_ = "text";
  std::vector<std::string> tables_;
  std::vector<std::string> streams_;
  std::vector<std::string> parameters_;
  std::optional<std::string> interval_;
  std::optional<std::string> reload_;
  std::string partition_by_;
  std::string roll_size_;
  std::string roll_age_;
};

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  return Parser().parse(count, words);
}

}  // namespace tenon::cli
