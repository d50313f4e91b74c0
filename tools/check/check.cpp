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

namespace tenon {
namespace {

namespace fs = std::filesystem;

struct Tally {
  size_t cases = 0;
  size_t differing = 0;
};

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
  const fs::path target = fs::canonical(path);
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
  fs::permissions(draft, fs::status(target).permissions());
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

std::string outcome(const check::Case& each, const fs::path& path) {
  try {
    return driver::Query(each.setup + each.sql).explain();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) {  // Never what a case expects.
      throw Error(ErrorKind::Internal,
                  fmt::format("{}:{}: {}", path.string(), each.line, error.message()));
    }
    return diagnostic(error, each);
  }
}

void check_file(const fs::path& path, bool update, Tally& tally) {
  const std::string text = read_file(path);
  std::vector<check::Case> cases = check::parse_cases(text, path.string());
  if (cases.empty()) {
    throw Error(ErrorKind::Input, fmt::format("{} holds no case", path.string()), {},
                "a case is SQL, then a line of ----, then its plan");
  }
  size_t differing = 0;
  for (check::Case& each : cases) {
    check::Lines actual = check::split_lines(outcome(each, path));
    if (actual != each.expected) {
      ++differing;
      fmt::print("{}:{}: {}\n{}\n", printable(path.string()), each.line,
                 update ? "updated" : "differs", check::diff_lines(each.expected, actual));
      each.expected = std::move(actual);
    }
  }
  if (update && differing != 0) {
    replace_file(path, check::rewrite(text, cases));
  }
  tally.cases += cases.size();
  tally.differing += differing;
}

int report(const Error& error) {
  std::fflush(stdout);
  const std::string text = error.render();
  fmt::print(stderr, "{}{}", text, text.ends_with('\n') ? "" : "\n");
  return exit_code_of(error.kind());
}

}  // namespace

int run_check(const std::vector<std::string>& paths, bool update) {
  Tally tally;
  try {
    for (const std::string& path : paths) {
      for (const fs::path& file : files_at(path)) {
        check_file(file, update, tally);
      }
    }
  } catch (const fs::filesystem_error& error) {
    return report(io_error("update", error.path1(), error.code().message()));
  } catch (const Error& error) {
    return report(error);
  }
  fmt::print("{} {}, {} {}\n", tally.cases, tally.cases == 1 ? "case" : "cases", tally.differing,
             update ? "updated" : "failed");
  return tally.differing == 0 || update ? 0 : 1;
}

}  // namespace tenon
