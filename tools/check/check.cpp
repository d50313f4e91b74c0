#include "tools/check/check.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"
#include "driver/query.h"
#include "tools/check/diff.h"
#include "tools/check/golden_file.h"
#include "tools/check/job_plan.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

Error io_error(std::string_view verb, const fs::path& path, std::string_view cause) {
  return {ErrorKind::Io, fmt::format("cannot {} {}: {}", verb, path.string(), cause)};
}

std::vector<fs::path> files_at(const fs::path& path) {
  std::error_code failure;
  if (!fs::is_directory(path, failure)) {
    return {path};
  }
  std::vector<fs::path> files;
  fs::recursive_directory_iterator entry(path, failure);
  for (; !failure && entry != fs::end(entry); entry.increment(failure)) {
    if (entry->path().extension() == ".plan" && !entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  if (failure) {
    throw io_error("list", path, failure.message());
  }
  if (files.empty()) {
    throw Error(ErrorKind::Usage, fmt::format("no *.plan file is under {}", path.string()));
  }
  std::ranges::sort(files);
  return files;
}

std::string read_file(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) {
    throw io_error("read", path, std::strerror(errno));
  }
  return {std::istreambuf_iterator<char>(in), {}};
}

/// The file is the only copy of its SQL, so it is replaced whole or not at all.
void replace_file(const fs::path& path, std::string_view text) {
  const fs::path target = fs::weakly_canonical(path);
  const fs::path draft = target.string() + ".new";
  std::ofstream out(draft, std::ios::binary | std::ios::noreplace);
  if (!out) {
    throw io_error("create", draft, std::strerror(errno));
  }
  out << text;
  out.close();
  if (!out) {
    const std::string cause = std::strerror(errno);
    fs::remove(draft);
    throw io_error("write", path, cause);
  }
  if (fs::exists(target)) {
    fs::permissions(draft, fs::status(target).permissions());
  }
  fs::rename(draft, target);
}

/// Places are counted from the start of the case, so that a change of the setup moves none.
std::string diagnostic(const Error& error, const check::Case& each) {
  const auto skipped = static_cast<uint32_t>(each.setup.size());
  const std::optional<Span> span = error.span();
  if (!span || span->begin < skipped) {
    return error.render(each.setup + each.sql);
  }
  const Span moved{span->begin - skipped, span->end - skipped};
  return Error(error.kind(), error.message(), moved, error.hint()).render(each.sql);
}

std::string outcome(const check::Case& each, const fs::path& path, const Environment& environment) {
  try {
    return driver::Query(each.setup + each.sql, environment).explain();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) {  // Never what a case expects.
      throw Error(ErrorKind::Internal,
                  fmt::format("{}:{}: {}", path.string(), each.line, error.message()));
    }
    return diagnostic(error, each);
  }
}

bool is_error(const check::Lines& lines) {
  return !lines.empty() && lines[0].starts_with("error[");
}

class Checker {
 public:
  Checker(const CheckRequest& request, const job::JobSpec& spec, job::Supervisor& supervisor)
      : request_(request), spec_(spec), supervisor_(supervisor) {}

  void check_file(const fs::path& path) {
    const std::string text = read_file(path);
    const fs::path script = path.parent_path() / path.stem();
    if (check::is_job(path, text)) {
      check_job(path);
    } else if (path == check::plan_file_of(script) && script.extension() == ".sql" &&
               !std::ranges::contains(check::split_lines(text), "----")) {
      check_job(script);
    } else {
      check_cases(path, text);
    }
  }

  /// Returns the exit code.
  int finish() const {
    fmt::print("{} {}, {} {}{}\n", cases_, cases_ == 1 ? "case" : "cases",
               request_.update ? updated_ : failed_, request_.update ? "updated" : "failed",
               request_.update && failed_ > 0 ? fmt::format(", {} failed", failed_) : "");
    return failed_ == 0 ? 0 : 1;
  }

 private:
  /// Says whether `actual` is to be kept instead.
  bool compare(const std::string& place, const check::Lines& expected, const check::Lines& actual) {
    ++cases_;
    if (actual == expected) {
      return false;
    }
    const bool may_keep = !is_error(actual) || is_error(expected) || request_.allow_errors;
    const bool updates = request_.update && may_keep;
    const char* verdict = updates           ? "updated"
                          : request_.update ? "fails; --allow-errors would keep this error"
                          : expected.empty()
                              ? "differs, as it has no plan yet; --update keeps this one"
                              : "differs";
    fmt::print("{}: {}\n{}\n", printable(place), verdict, check::diff_lines(expected, actual));
    ++(updates ? updated_ : failed_);
    return updates;
  }

  void check_job(const fs::path& script) {
    const fs::path kept = check::plan_file_of(script);
    const std::string actual = check::outcome_of_job(script, spec_, supervisor_);
    const std::string expected = fs::exists(kept) ? read_file(kept) : "";
    if (std::ranges::contains(check::split_lines(expected), "----")) {
      throw Error(ErrorKind::Usage,
                  fmt::format("{} holds cases, and no plan of {}", kept.string(), script.string()),
                  {}, "rename one of them");
    }
    if (compare(script.string(), check::split_lines(expected), check::split_lines(actual))) {
      replace_file(kept, actual.ends_with('\n') ? actual : actual + '\n');
    }
  }

  void check_cases(const fs::path& path, const std::string& text) {
    std::vector<check::Case> cases = check::parse_cases(text, path.string());
    if (cases.empty()) {
      throw Error(ErrorKind::Input, fmt::format("{} holds no case", path.string()), {},
                  "a case is SQL, then a line of ----, then its plan");
    }
    const Environment environment{.parameters =
                                      spec_.parameters.empty() ? nullptr : &spec_.parameters};
    const size_t updated_before = updated_;
    for (check::Case& each : cases) {
      check::Lines actual = check::split_lines(outcome(each, path, environment));
      if (compare(fmt::format("{}:{}", path.string(), each.line), each.expected, actual)) {
        each.expected = std::move(actual);
      }
    }
    if (updated_ > updated_before) {
      replace_file(path, check::rewrite(text, cases));
    }
  }

  const CheckRequest& request_;
  const job::JobSpec& spec_;
  job::Supervisor& supervisor_;
  size_t cases_ = 0;
  size_t updated_ = 0;
  size_t failed_ = 0;
};

int report(const Error& error) {
  std::fflush(stdout);
  const std::string text = error.render();
  fmt::print(stderr, "{}{}", text, text.ends_with('\n') ? "" : "\n");
  return exit_code_of(error.kind());
}

}  // namespace

int run_check(const CheckRequest& request, const job::JobSpec& spec, job::Supervisor& supervisor) {
  Checker checker(request, spec, supervisor);
  try {
    for (const std::string& path : request.paths) {
      for (const fs::path& file : files_at(path)) {
        checker.check_file(file);
      }
    }
  } catch (const fs::filesystem_error& error) {
    return report(io_error("update", error.path1(), error.code().message()));
  } catch (const Error& error) {
    return report(error);
  }
  return checker.finish();
}

}  // namespace tenon
