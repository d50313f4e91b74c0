#include "api/c/sources.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "api/c/call.h"
#include "binder/typing.h"
#include "common/arrow/finer_times.h"
#include "common/arrow/format.h"
#include "common/arrow/inet_mark.h"
#include "common/error.h"
#include "common/names.h"
#include "driver/cache/cacheable_rows.h"
#include "driver/cache/encoding.h"
#include "driver/engine_spec.h"
#include "driver/input_use.h"
#include "planner/stages.h"

namespace tenon::host {
namespace {

/// As many as a reader infers from.
constexpr size_t kSampleRows = 20'480;

/// The host must keep the rows of such a table, so a cache would save neither time nor memory.
bool needs_rows_later(const driver::Query& query, size_t relation) {
  return query.ports()[0].relation == relation || driver::is_reread(query, relation);
}

/// The types that the reader had before they became Arrow's.
Schema columns_as_read(const ArrowSchema& schema) {
  Schema columns = arrow_c::import_schema(schema);
  for (size_t index = 0; index < columns.size(); ++index) {
    const ArrowSchema& field = *schema.children[index];
    if (std::optional<Type> finer = arrow_c::type_with_nanos(field, columns[index].type)) {
      columns[index].type = std::move(*finer);
    } else if (arrow_c::metadata_bytes(field.metadata).contains(arrow_c::kInetMark)) {
      columns[index].type = TypeId::Inet;
    }
  }
  return columns;
}

std::vector<bool> columns_read(const driver::Query& query, size_t relation) {
  std::vector<bool> wanted(query.bound().relations[relation].columns.size());
  for (const plan::Pipeline& pipeline : plan::all_pipelines(query.stages())) {
    if (pipeline.source.relation == relation) {
      driver::also_want(wanted, pipeline.source.wanted);
    }
  }
  for (const runtime::Port& port : query.ports()) {
    if (port.relation == relation) {
      driver::also_want(wanted, port.wanted);
    }
  }
  return wanted;
}

}  // namespace

bool names_source(const bound::Relation& relation) {
  const Options& options = relation.options;
  return options.contains("path") || options.contains("topic") ||
         (options.contains("connector") && !relation.input);
}

std::string no_rows_warning(const bound::Relation& table) {
  return fmt::format("the input of the table \"{}\" has no rows", printable(table.name));
}

Sources::Sources(Opener opener, std::map<std::string, std::string> paths,
                 std::shared_ptr<HostCache> cache)
    : opener_(opener), paths_(std::move(paths)), cache_(std::move(cache)) {}

std::optional<std::string> Sources::path_of(const bound::Relation& relation) const {
  const auto found = relation.input ? paths_.find(lower_ascii(*relation.input)) : paths_.end();
  return found != paths_.end() ? std::optional(found->second) : std::nullopt;
}

bool Sources::has(const bound::Relation& relation) const {
  return relation.input ? path_of(relation).has_value() : has_opener() && names_source(relation);
}

Schema Sources::infer_columns(const bound::Relation& relation, bool drives) {
  const bool is_sample = drives || relation.is_stream;
  const Reading reading{.path = path_of(relation),
                        .infers = true,
                        .limit = is_sample ? std::optional(kSampleRows) : std::nullopt,
                        // While a script is bound, each new TIMESTAMPTZ is in its zone.
                        .zone = make_null(TypeId::TimestampTz)->type.zone};
  const auto read = [&] { return read_to_infer(relation, reading); };
  const std::string bytes =
      cache_ && !is_sample
          ? driver::remembered(provenance_of(relation, reading), "inference", read, Call::check)
          : read();
  driver::Decoder note(bytes);
  Inferred& inferred = inferred_[relation.name];
  inferred.columns = note.columns();
  const uint64_t rows = note.number();
  inferred.row_count = is_sample ? std::nullopt : std::optional(rows);
  return note.columns();
}

std::string Sources::read_to_infer(const bound::Relation& relation, const Reading& reading) {
  const SharedTable rows = read_table(relation, ask(relation, reading));
  inferred_[relation.name].rows = reading.limit ? nullptr : rows;
  Schema columns = columns_as_read(rows->schema());
  driver::Encoder note;
  note.columns(columns).number(rows->rows());
  // A column without any value comes as a VARCHAR, but is to have the type that the query needs.
  for (size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].type.id == TypeId::Varchar && rows->has_only_nulls(index)) {
      columns[index].type = TypeId::Null;
    }
  }
  return note.columns(columns).bytes();
}

SharedTable Sources::read_table(const bound::Relation& relation,
                                arrow_c::Owned<ArrowArrayStream> rows) {
  if (const auto known = identified_.find(relation.name); known != identified_.end()) {
    known->second.was_read_since = true;
  }
  return std::make_shared<TableData>(relation.name,
                                     arrow_c::StreamReader(rows.get(), relation.name));
}

std::optional<uint64_t> Sources::count_rows(const bound::Relation& relation) const {
  const auto found = inferred_.find(relation.name);
  return found != inferred_.end() ? found->second.row_count : std::nullopt;
}

/// Asking the host may start a process, so it is asked again only after a reading.
driver::SourceVersion Sources::version_of(const bound::Relation& relation) {
  const auto identify = [&]() -> driver::SourceVersion {
    if (!path_of(relation) && !relation.options.contains("path")) {
      return std::unexpected("its source has no version that could be told without reading it");
    }
    // With a column declared, the script needs no inference.
    const bound::Relation declared{
        .name = relation.name, .columns = {{"any", TypeId::Varchar}}, .options = relation.options};
    const std::string paths = path_of(relation) ? *path_of(relation) : relation.options.at("path");
    return cache_->identify(relation.name, script_of(declared, {.path = paths}),
                            unpack_list(paths).front());
  };
  const auto known = identified_.find(relation.name);
  if (known == identified_.end()) {
    return identified_.emplace(relation.name, identify()).first->second.version;
  }
  auto& [version, was_read_since] = known->second;
  if (version && std::exchange(was_read_since, false)) {
    if (const driver::SourceVersion now = identify(); now != version) {
      version = std::unexpected(now.error_or("it changed while it was read"));
    }
  }
  return version;
}

driver::Provenance Sources::provenance_of(const bound::Relation& relation, const Reading& reading) {
  return {cache_, script_of(relation, reading), [this, &relation] { return version_of(relation); }};
}

bool Sources::may_spare(const driver::Query& query, size_t relation) {
  return cache_ && std::ranges::contains(query.tables(), relation) &&
         !needs_rows_later(query, relation) && version_of(query.bound().relations[relation]);
}

std::unique_ptr<runtime::Source> Sources::open_table(const driver::Query& query, size_t relation,
                                                     const driver::TableColumns& columns,
                                                     const SharedTable& given,
                                                     bool is_from_source) {
  const bound::Relation& table = query.bound().relations[relation];
  const auto open = [=, this, &query, &table] {
    const SharedTable rows = given ? given : take_table(query, relation);
    if (!given && rows->rows() == 0) {
      cache_->warn(no_rows_warning(table));
    }
    return rows->open(table.columns, columns.wanted, columns.carried);
  };
  if (cache_ == nullptr || needs_rows_later(query, relation)) {
    return open();
  }
  driver::Provenance provenance{cache_, "the host's " + table.name};
  if (is_from_source) {
    provenance = provenance_of(table, {.path = path_of(table), .infers = is_as_inferred(table)});
  } else {
    // Arrow's arrays never change, so one look is enough.
    provenance.look = [=, &table,
                       known = std::make_shared<std::optional<driver::SourceVersion>>()] {
      if (!*known) {
        *known = version_of_rows(*given->open(table.columns, columns.wanted), columns.wanted);
      }
      return **known;
    };
  }
  return std::make_unique<driver::CacheableRows>(table.name, std::move(provenance), open);
}

void Sources::warn_of_kept_tables(const driver::Query& query) const {
  for (const size_t relation : cache_ ? query.tables() : std::vector<size_t>()) {
    const bound::Relation& table = query.bound().relations[relation];
    if ((table.input || has(table)) && needs_rows_later(query, relation)) {
      cache_->warn(driver::uncached_warning(table.name, driver::kNotOnlyJoined));
    }
  }
}

void Sources::forget_rows() {
  for (auto& [name, inferred] : inferred_) {
    inferred.rows = nullptr;
  }
}

bool Sources::is_as_inferred(const bound::Relation& relation) const {
  const auto found = inferred_.find(relation.name);
  return found != inferred_.end() && found->second.columns == relation.columns;
}

SharedTable Sources::take_table(const driver::Query& query, size_t relation) {
  const bound::Relation& table = query.bound().relations[relation];
  const auto found = inferred_.find(table.name);
  SharedTable kept = found != inferred_.end() ? std::move(found->second.rows) : nullptr;
  if (kept && is_as_inferred(table)) {
    return kept;
  }
  return std::ranges::contains(query.tables(), relation) ? read_table(table, open(query, relation))
                                                         : nullptr;
}

arrow_c::Owned<ArrowArrayStream> Sources::open(const driver::Query& query, size_t relation,
                                               std::optional<std::string> path) const {
  const bound::Relation& read = query.bound().relations[relation];
  // A declaration is more lenient than inference: its BIGINT would take the code 01001.
  const bool infers = !path && is_as_inferred(read);
  return ask(read, {.path = path ? std::move(path) : path_of(read),
                    .infers = infers,
                    .wanted = columns_read(query, relation),
                    .zone = query.bound().settings.zone});
}

arrow_c::Owned<ArrowArrayStream> Sources::ask(const bound::Relation& relation,
                                              const Reading& reading) const {
  const std::string name = printable(relation.name);
  if (!has_opener()) {
    throw Error(ErrorKind::Usage,
                fmt::format("\"{}\" is given a path, but the script has no opener", name));
  }
  if (!reading.path && relation.is_stream && !relation.options.contains("path")) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("the stream \"{}\" is live, and only a job can follow it", name),
                relation.span,
                "run the script with `tenon run` or Python's tenon.run, or give the stream a "
                "schema and push its rows");
  }
  arrow_c::Owned<ArrowArrayStream> rows;
  const std::string script = script_of(relation, reading);
  if (opener_.open(opener_.context, relation.name.c_str(), script.c_str(), rows.get()) != 0) {
    throw Error(ErrorKind::Io, fmt::format("the host could not open \"{}\"", name));
  }
  return rows;
}

}  // namespace tenon::host
