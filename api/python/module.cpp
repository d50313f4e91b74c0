#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "api/python/folder_cache.h"
#include "api/python/pulled_rows.h"
#include "api/python/result.h"
#include "api/python/row_calls.h"

namespace tenon::python {
namespace {

using namespace nb::literals;

template <auto Free>
struct FreeWith {
  void operator()(auto* handle) const { Free(handle); }
};

/// The C interface would read a name only as far as its first NUL.
const char* c_text(nb::handle text) {
  if (!nb::isinstance<nb::str>(text)) {
    nb::raise_type_error("expected a str, not %s", nb::inst_name(text).c_str());
  }
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) {
    throw nb::python_error();
  }
  if (std::cmp_not_equal(std::strlen(bytes), size)) {
    throw nb::value_error("a name holds a NUL character");
  }
  return bytes;
}

const char* c_text_or_null(nb::handle text) {
  return text.is_none() ? nullptr : c_text(text);
}

void add_stream(tenon_script* script, const char* name, nb::handle stream, nb::handle path) {
  check(path.is_none() ? tenon_script_declare_stream(script, name, schema_of(stream).get())
                       : tenon_script_add_path(script, name, c_text(path), 1));
}

void add_table(tenon_script* script, const char* name, nb::handle table, nb::handle path) {
  if (!path.is_none()) {
    check(tenon_script_add_path(script, name, c_text(path), 0));
    return;
  }
  if (!has_rows(table) && nb::hasattr(table, imports().schema_protocol)) {
    check(tenon_script_declare_table(script, name, schema_of(table).get()));
    return;
  }
  ArrowInput input(table);
  call([&] { return tenon_script_add_table(script, name, input.as_stream()); });
}

int write_bytes(void* write, const void* bytes, size_t size) {
  return static_cast<int>(call_back([&] {
    nb::handle(static_cast<PyObject*>(write))(nb::bytes(bytes, size));
    return 0;
  }));
}

int64_t read_bytes(void* read, void* bytes, size_t size) {
  return call_back([&] {
    const nb::bytes piece(nb::handle(static_cast<PyObject*>(read))(size));
    std::memcpy(bytes, piece.data(), std::min(piece.size(), size));
    return static_cast<int64_t>(piece.size());
  });
}

class Query {
 public:
  Query(const nb::bytes& sql, const nb::dict& tables, const nb::dict& streams,
        const nb::dict& options, nb::object opener)
      : opener_(std::move(opener)) {
    tenon_script* script = nullptr;
    check(tenon_script_new(sql.c_str(), sql.size(), &script));
    const std::unique_ptr<tenon_script, FreeWith<tenon_script_free>> owned(script);
    check(tenon_script_set_interrupt(script, handle_signals, nullptr));
    check(tenon_script_set_opener(script, open_pulled_rows, opener_.ptr()));
    for (const auto [name, value] : options) {
      check(tenon_script_set_option(script, c_text(name), c_text(value)));
    }
    use_cache(script);
    for (const auto [name, stream] : streams) {
      add_stream(script, c_text_or_null(name), stream, path_in(stream));
    }
    for (const auto [name, table] : tables) {
      add_table(script, c_text(name), table, path_in(table));
    }
    call([&] {
      tenon_query* query = nullptr;
      const tenon_status status = tenon_compile(script, &query);
      query_.reset(query);
      return status;
    });
    pass_on_warnings();
    Owned<ArrowSchema> schema;
    check(tenon_output_schema(get(), schema.get()));
    schema_ = to_pyarrow(std::move(schema));
  }

  nb::object schema() const { return schema_; }
  nb::object opener() const { return opener_; }

  nb::object input_schema(nb::handle name) const {
    Owned<ArrowSchema> schema;
    check(tenon_input_schema(get(), c_text_or_null(name), schema.get()));
    return to_pyarrow(std::move(schema));
  }

  nb::object run(nb::handle rows) const {
    // A reader can be read only once, so a closed gate must be found before it is touched.
    if (!rows.type().is(imports().batch_type) && !gate_open()) {
      raise_gate_closed(rows);
    }
    return probe(rows, [this](auto start) { return Result::collect(schema_, start); });
  }

  void prepare_row_calls(const nb::list& inputs, const nb::list& outputs) {
    auto made = std::make_unique<RowCalls>(get(), inputs, outputs);
    // Another thread may be using the first that was made.
    if (!row_calls_) {
      row_calls_ = std::move(made);
    }
  }
  nb::object run_plain_rows(const nb::list& rows) const {
    return row_calls_ ? row_calls_->run(rows) : nb::none();
  }

  nb::object open(nb::handle rows) const {
    return probe(rows, [this](auto start) { return nb::cast(Result::open(schema_, start)); });
  }

  nb::object push(nb::handle name, nb::handle rows, const nb::bytes& op_codes) const {
    const char* stream = c_text(name);
    const auto* ops = static_cast<const tenon_op*>(op_codes.data());
    const size_t count = op_codes.size();
    ArrowInput input = input_of(stream, rows);
    return Result::collect(schema_, [&](tenon_result** out) {
      return input.batch
                 ? tenon_push(get(), stream, input.schema.get(), input.batch.get(), ops, count, out)
                 : tenon_push_stream(get(), stream, input.stream.get(), ops, count, out);
    });
  }

  nb::object signal(nb::handle name, nb::handle signal) const {
    return Result::collect(schema_, [&, stream = c_text(name), word = c_text(signal)](auto** out) {
      return tenon_signal(get(), stream, word, out);
    });
  }

  nb::object watermark(nb::handle name, int64_t micros) const {
    return Result::collect(schema_, [&, stream = c_text(name)](tenon_result** out) {
      return tenon_watermark(get(), stream, micros, out);
    });
  }

  void replace_table(nb::handle name, nb::handle rows) const {
    const char* table = c_text(name);
    ArrowInput input = input_of(table, rows);
    call([&] { return tenon_replace_table(get(), table, input.as_stream()); });
    pass_on_warnings();
  }

  /// `Describe` is tenon_explain or tenon_metrics.
  template <auto Describe>
  nb::str text(nb::handle format) const {
    std::unique_ptr<char, FreeWith<tenon_text_free>> text;
    call([&, word = c_text(format)] { return Describe(get(), word, std::out_ptr(text)); });
    return nb::str(text.get());
  }

  nb::str warnings() const {
    std::unique_ptr<char, FreeWith<tenon_text_free>> text;
    call([&] { return tenon_warnings(get(), std::out_ptr(text)); });
    return nb::str(text.get());
  }

  bool gate_open() const {
    return call([&] { return tenon_gate(get()); }) == TENON_OK;
  }
  void set_clock(int64_t micros) const {
    call([&] { return tenon_set_clock(get(), micros); });
  }
  void cancel() const { tenon_cancel(get()); }
  void checkpoint(nb::handle write) const {
    call([&] { return tenon_checkpoint(get(), write_bytes, write.ptr()); });
  }
  void restore(nb::handle read) const {
    call([&] { return tenon_restore(get(), read_bytes, read.ptr()); });
  }

 private:
  tenon_query* get() const { return query_.get(); }

  void use_cache(tenon_script* script) {
    if (const nb::object path = opener_.attr("cache"); !path.is_none()) {
      cache_ = std::make_unique<FolderCache>(nb::bytes(path).c_str(),
                                             nb::cast<size_t>(opener_.attr("threads")), opener_);
      const tenon_table_cache calls = cache_->calls();
      check(tenon_script_set_cache(script, &calls));
    }
  }

  void pass_on_warnings() const {
    if (cache_) {
      cache_->pass_on_warnings();
    }
  }

  /// None unless `object` is a str or an os.PathLike.
  nb::object path_in(nb::handle object) const {
    return call_python(opener_.attr("path_in"), object);
  }

  /// `rows` may be a path, which is read as the relation `name`, or as the driving one.
  ArrowInput input_of(const char* name, nb::handle rows) const {
    const bool is_arrow = rows.type().is(imports().batch_type) || has_rows(rows);
    const nb::object path = is_arrow ? nb::none() : path_in(rows);
    if (path.is_none()) {
      return ArrowInput(rows);
    }
    Owned<ArrowArrayStream> opened;
    call([&, text = c_text(path)] { return tenon_open_path(get(), name, text, opened.get()); });
    return ArrowInput(std::move(opened));
  }

  [[noreturn]] void raise_gate_closed(nb::handle rows) const {
    const nb::str message = last_message();
    const nb::object again =
        nb::module_::import_("functools").attr("partial")(nb::find(*this).attr("run"), rows);
    raise_object(imports().make_wait(tenon_status_name(TENON_GATE_CLOSED), message,
                                     schema_.attr("empty_table")(), 0, again));
  }

  /// Passes `use` the C call that starts a probe with `rows`.
  template <typename Use>
  nb::object probe(nb::handle rows, Use use) const {
    if (rows.is_none()) {
      return use([this](tenon_result** out) { return tenon_run(get(), out); });
    }
    if (rows.type().is(imports().batch_type)) {
      Owned<ArrowArray> batch;
      const auto schema = exporter_.export_batch(rows, batch.get());
      return use(
          [&](tenon_result** out) { return tenon_probe(get(), schema->get(), batch.get(), out); });
    }
    ArrowInput input = input_of(nullptr, rows);
    return use([&](tenon_result** out) {
      return input.batch ? tenon_probe(get(), input.schema.get(), input.batch.get(), out)
                         : tenon_probe_stream(get(), input.stream.get(), out);
    });
  }

  nb::object opener_;
  std::unique_ptr<FolderCache> cache_;
  std::unique_ptr<tenon_query, FreeWith<tenon_query_free>> query_;
  nb::object schema_;
  std::unique_ptr<RowCalls> row_calls_;
  mutable BatchExporter exporter_;
};

void define_query(nb::module_& module) {
  nb::class_<Query>(module, "Query")
      .def(nb::init<const nb::bytes&, const nb::dict&, const nb::dict&, const nb::dict&,
                    nb::object>())
      .def_prop_ro("schema", &Query::schema, "The columns of the output.")
      .def_prop_ro("gate_open", &Query::gate_open, "Whether driving rows are being taken.")
      .def("input_schema", &Query::input_schema, "name"_a = nb::none(),
           "The columns of a stream, or of the driving relation.")
      .def("run", &Query::run, "rows"_a = nb::none(),
           "Joins `rows`, or the driving relation's own rows, and returns a pyarrow.Table.")
      .def("explain", &Query::text<tenon_explain>, "format"_a = "text",
           "The plan, as text, json or dot.")
      .def("signal", &Query::signal, "name"_a, "signal"_a,
           "Sends history_start, history_end, heartbeat or end. Returns the rows that it causes.")
      .def("replace_table", &Query::replace_table, "name"_a, "rows"_a,
           "Loads `rows` and swaps them in at once, while other threads go on probing.")
      .def_prop_ro("_opener", &Query::opener)
      .def("_cancel", &Query::cancel)
      .def("_open", &Query::open, "rows"_a.none())
      .def("_prepare_row_calls", &Query::prepare_row_calls)
      .def("_run_plain_rows", &Query::run_plain_rows)
      .def("_warnings", &Query::warnings)
      .def("_push", &Query::push)
      .def("_watermark", &Query::watermark)
      .def("_metrics", &Query::text<tenon_metrics>)
      .def("_set_clock", &Query::set_clock)
      .def("_checkpoint", &Query::checkpoint)
      .def("_restore", &Query::restore);
}

}  // namespace
}  // namespace tenon::python

NB_MODULE(_native, module) {
  namespace nb = nanobind;
  using tenon::python::Result;
  // Hosts keep queries in globals and daemon threads to the end, and tenon never prints.
  nb::set_leak_warnings(false);
  tenon::python::load_imports();
  module.attr("version") = tenon_version();
  nb::class_<Result>(module, "Result")
      .def("__iter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__next__", &Result::next)
      .def("read_all", &Result::read_all);
  tenon::python::define_query(module);
}
