#include "connectors/postgres/settings.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libpq-fe.h>

#include "common/error.h"
#include "common/names.h"
#include "connectors/bytes/byte_scan.h"
#include "connectors/postgres/postgres.h"
#include "connectors/variables.h"

namespace tenon::io::postgres {
namespace {

constexpr auto kOwnOptions = std::to_array<std::string_view>(
    {"url", "table", "query", "publication", "changes", "unavailable"});
/// These are read by the job.
constexpr auto kJobOptions =
    std::to_array<std::string_view>({"connector", "seek_to", "rejects", "catch_up"});

[[noreturn]] void refuse(std::string message, std::string hint = {}) {
  throw Error(ErrorKind::Usage, std::move(message), {}, std::move(hint));
}

[[noreturn]] void refuse_option(const std::string& name, const std::string& relation) {
  const std::vector<std::string> known(kOwnOptions.begin(), kOwnOptions.end());
  const std::string nearest = suggest_name(name, known);
  refuse(fmt::format("unknown option \"{}\" for {}", printable(name), relation),
         nearest.empty() ? fmt::format("PostgreSQL takes {} and types", fmt::join(known, ", "))
                         : nearest);
}

/// What a password with a bare `@` or `/` makes of the URL, whose parts errors would then show.
bool holds_stray_password(const PQconninfoOption& part) {
  const std::string_view name = part.keyword;
  const std::string_view value = part.val == nullptr ? "" : part.val;
  if (name == "port") {
    return value.find_first_not_of("0123456789,") != std::string_view::npos;
  }
  return (name == "host" || name == "dbname") && value.find('@', 1) != std::string_view::npos;
}

/// libpq's own complaint would quote the URL.
void check_url(const Settings& settings) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parts(
      PQconninfoParse(settings.url.c_str(), nullptr), PQconninfoFree);
  bool is_sound = parts != nullptr;
  for (const PQconninfoOption* part = parts.get(); is_sound && part->keyword != nullptr; ++part) {
    is_sound = !settings.url.contains("://") || !holds_stray_password(*part);
  }
  if (!is_sound) {
    refuse(fmt::format("option url of {} is no connection string of PostgreSQL", settings.relation),
           "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with @, / and % in the password "
           "as %40, %2F and %25");
  }
}

std::string without_semicolon(std::string_view query) {
  query = trimmed(query);
  return std::string(query.substr(0, query.find_last_not_of("; \t\r\n") + 1));
}

/// Whether it is `chosen`.
bool choice(std::string_view subject, std::string_view value, std::string_view usual,
            std::string_view chosen) {
  if (!same_name(value, usual) && !same_name(value, chosen)) {
    refuse(
        fmt::format("{} takes '{}' or '{}', not '{}'", subject, usual, chosen, printable(value)));
  }
  return same_name(value, chosen);
}

void take_option(const std::string& name, const std::string& written, bool is_stream,
                 Settings& settings) {
  const std::string subject = fmt::format("option {} of {}", name, settings.relation);
  const std::string value =
      name == "query" ? without_semicolon(written) : expand_variables(written, subject);
  if (value.empty() || value.contains('\0')) {
    refuse(subject + (value.empty() ? " is empty" : " takes no list"));
  }
  if (name == "url") {
    settings.url = value;
  } else if (name == "table") {
    settings.table = value;
  } else if (name == "query" && is_stream) {
    refuse(subject + " is for tables: only a table of PostgreSQL has changes to follow",
           "declare it with CREATE TABLE, or name a table");
  } else if (name == "query") {
    settings.query = value;
  } else if (!is_stream) {
    refuse(subject + " is for streams", "declare it with CREATE STREAM");
  } else if (name == "publication") {
    settings.publication = value;
  } else if (name == "changes") {
    settings.takes_only_inserts = choice(subject, value, "all", "inserts");
  } else {
    // The runtime heeds it.
    choice(subject, value, "null", "error");
  }
}

}  // namespace

bool is_address(std::string_view option) {
  return std::ranges::contains(kOwnOptions, option);
}

Settings parse_settings(const std::string& relation, const Options& options,
                        const Opening& opening) {
  Settings settings{.relation = printable(relation)};
  for (const auto& [name, value] : options) {
    if (is_address(name)) {
      take_option(name, value, opening.is_stream, settings);
    } else if (!std::ranges::contains(kJobOptions, name)) {
      refuse_option(name, settings.relation);
    }
  }
  for (const auto& [name, columns] : opening.types) {
    if (name != "types") {
      refuse_option(name, settings.relation);
    }
    settings.types = columns;
  }
  if (settings.url.empty() || settings.table.empty() == settings.query.empty()) {
    refuse(fmt::format("{} has {}", settings.relation,
                       settings.url.empty()     ? "no url"
                       : settings.table.empty() ? "neither a table nor a query"
                                                : "both a table and a query"),
           "write WITH (connector = 'postgres', url = '${PG}', table = 'SCHEMA.NAME')");
  }
  check_url(settings);
  return settings;
}

}  // namespace tenon::io::postgres
