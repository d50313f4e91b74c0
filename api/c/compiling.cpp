// The C functions that declare, compile and describe a query.

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include <fmt/format.h>

#include "api/c/driving_name.h"
#include "api/c/handles.h"
#include "common/arrow/export.h"
#include "common/names.h"

namespace tenon::host {
namespace {

template <typename Handle, typename Action>
tenon_status with_script(Handle* script, Action action) noexcept {
  if (script == nullptr) {
    return guarded({}, {}, [&] { required(script, "script"); });
  }
  return guarded({.interrupt = script->interrupt}, script->sql, action);
}

Input input_named(const Script& script, const char* name, bool is_stream) {
  const bool drives = is_stream && name == nullptr;
  return {drives ? driving_name(script.sql) : required(name, "name"), is_stream};
}

tenon_status declare(tenon_script* script, const char* name, const ArrowSchema* schema,
                     bool is_stream) {
  return with_script(script, [&] {
    script->declare(input_named(*script, name, is_stream), *required(schema, "schema"));
  });
}

SharedTable read_table(const char* name, ArrowArrayStream* rows) {
  return std::make_shared<TableData>(name, arrow_c::StreamReader(rows, name));
}

/// As on the command line, a file is the history of a build side, and all of it.
void load_streams(const std::shared_ptr<Query>& query) {
  using enum runtime::EventKind;
  // A driving `table(s)` would pass over all rows that are not history.
  if (query->has_source(0) && query->port(0).history_only) {
    Result(query, 0, runtime::Event{.kind = HistoryStart}).next();
  }
  for (size_t port = 1; port < query->ports().size(); ++port) {
    if (query->has_source(port)) {
      Result(query, port, runtime::Event{.kind = HistoryStart}).next();
      Result(query, port, query->open_source(port)).next();
      Result(query, port, runtime::Event{.kind = HistoryEnd}).next();
      Result(query, port, runtime::Event{.kind = End}).next();
    }
  }
}

void give_text(const std::string& text, char** out) {
  required(out, "out");
  *out = strdup(text.c_str());
  if (*out == nullptr) {
    throw std::bad_alloc();
  }
}

[[noreturn]] void refuse_format(std::string_view format, const char* choices) {
  throw Error(ErrorKind::Usage,
              fmt::format("the format must be {}, not \"{}\"", choices, printable(format)));
}

driver::ExplainFormat explain_format(std::string_view format) {
  if (format == "text") {
    return driver::ExplainFormat::Text;
  }
  if (format == "json") {
    return driver::ExplainFormat::Json;
  }
  if (format == "dot") {
    return driver::ExplainFormat::Dot;
  }
  refuse_format(format, "text, json or dot");
}

std::string metrics_text(const runtime::Metrics& metrics, std::string_view format) {
  if (format == "json") {
    return runtime::to_json(metrics);
  }
  if (format == "prometheus") {
    return runtime::to_prometheus(metrics);
  }
  refuse_format(format, "json or prometheus");
}

}  // namespace
}  // namespace tenon::host

using namespace tenon;
using namespace tenon::host;

const char* tenon_version(void) {
  return TENON_VERSION;
}

const char* tenon_status_name(tenon_status status) {
  return status_name(status);
}

const char* tenon_last_message(void) {
  return last_message();
}

tenon_status tenon_script_new(const char* sql, size_t size, tenon_script** out) {
  clear(out);
  return guarded({}, {}, [&] {
    required(out, "out");
    *out = new tenon_script{{.sql = std::string(required(sql, "sql"), size)}};
  });
}

void tenon_script_free(tenon_script* script) {
  destroy(script);
}

tenon_status tenon_script_add_table(tenon_script* script, const char* name,
                                    ArrowArrayStream* rows) {
  auto owned = take(rows);
  return with_script(script, [&] {
    required(rows, "rows");
    const SharedTable table = read_table(required(name, "name"), owned.get());
    script->declare({name}, table->schema(), table);
  });
}

tenon_status tenon_script_declare_table(tenon_script* script, const char* name,
                                        const ArrowSchema* schema) {
  return declare(script, name, schema, false);
}

tenon_status tenon_script_declare_stream(tenon_script* script, const char* name,
                                         const ArrowSchema* schema) {
  return declare(script, name, schema, true);
}

tenon_status tenon_script_set_option(tenon_script* script, const char* name, const char* value) {
  return with_script(script,
                     [&] { script->set_option(required(name, "name"), required(value, "value")); });
}

tenon_status tenon_script_set_interrupt(tenon_script* script, tenon_interrupt_fn interrupt,
                                        void* context) {
  return with_script(script, [&] { script->interrupt = {interrupt, context}; });
}

tenon_status tenon_script_set_opener(tenon_script* script, tenon_open_fn open, void* context) {
  return with_script(script, [&] { script->opener = {open, context}; });
}

tenon_status tenon_script_set_cache(tenon_script* script, const tenon_table_cache* cache) {
  return with_script(
      script, [&] { script->cache = std::make_shared<HostCache>(*required(cache, "cache")); });
}

tenon_status tenon_script_add_path(tenon_script* script, const char* name, const char* path,
                                   int is_stream) {
  return with_script(script, [&] {
    script->add_path(input_named(*script, name, is_stream != 0), required(path, "path"));
  });
}

tenon_status tenon_compile(const tenon_script* script, tenon_query** out) {
  clear(out);
  return with_script(script, [&] {
    required(out, "out");
    auto query = std::make_shared<Query>(*script);
    load_streams(query);
    *out = new tenon_query{std::move(query)};
  });
}

void tenon_query_free(tenon_query* query) {
  destroy(query);
}

tenon_status tenon_open_path(tenon_query* query, const char* name, const char* path,
                             ArrowArrayStream* out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    required(out, "out");
    *out = std::exchange(*self.open_path(name, required(path, "path")).get(), {});
  });
}

tenon_status tenon_replace_table(tenon_query* query, const char* name, ArrowArrayStream* rows) {
  auto owned = take(rows);
  return with_query(query, [&](Query& self) {
    required(rows, "rows");
    required(name, "name");
    self.replace_table(name, read_table(name, owned.get()));
  });
}

tenon_status tenon_output_schema(tenon_query* query, ArrowSchema* out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    arrow_c::export_schema(self.output(), required(out, "out"), self.text_form());
  });
}

tenon_status tenon_input_schema(tenon_query* query, const char* name, ArrowSchema* out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    const size_t port = name != nullptr ? self.find_port(name) : 0;
    arrow_c::export_schema(self.port(port).columns, required(out, "out"));
  });
}

tenon_status tenon_explain(tenon_query* query, const char* format, char** out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    give_text(self.explain(explain_format(required(format, "format"))), out);
  });
}

tenon_status tenon_metrics(tenon_query* query, const char* format, char** out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    self.tick();
    give_text(metrics_text(self.engine().metrics(), required(format, "format")), out);
  });
}

tenon_status tenon_warnings(tenon_query* query, char** out) {
  clear(out);
  return with_query(query, [&](Query& self) { give_text(self.warnings(), out); });
}

void tenon_text_free(char* text) {
  std::free(text);
}
