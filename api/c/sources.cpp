#include "api/c/sources.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "binder/typing.h"
#include "common/arrow/finer_times.h"
#include "common/arrow/format.h"
#include "common/arrow/inet_mark.h"
#include "common/error.h"
#include "common/names.h"
#include "driver/engine_spec.h"
#include "planner/stages.h"

namespace tenon::host {
namespace {

/// As many as a reader infers from.
constexpr size_t kSampleRows = 20'480;

SharedTable read_whole(const std::string& name, arrow_c::Owned<ArrowArrayStream> rows) {
  return std::make_shared<TableData>(name, arrow_c::StreamReader(rows.get(), name));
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

Sources::Sources(Opener opener, std::map<std::string, std::string> paths)
    : opener_(opener), paths_(std::move(paths)) {}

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
  const SharedTable rows = read_whole(relation.name, ask(relation, reading));
  Schema columns = columns_as_read(rows->schema());
  inferred_[relation.name] = {columns, is_sample ? nullptr : rows};
  // A column without any value comes as a VARCHAR, but is to have the type that the query needs.
  for (size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].type.id == TypeId::Varchar && rows->has_only_nulls(index)) {
      columns[index].type = TypeId::Null;
    }
  }
  return columns;
}

std::optional<uint64_t> Sources::count_rows(const bound::Relation& relation) const {
  const auto found = inferred_.find(relation.name);
  const bool is_known = found != inferred_.end() && found->second.rows;
  return is_known ? std::optional(found->second.rows->rows()) : std::nullopt;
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
  return std::ranges::contains(query.tables(), relation)
             ? read_whole(table.name, open(query, relation))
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
