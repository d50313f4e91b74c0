#include "api/python/calls.h"

#include <atomic>
#include <cstring>
#include <ctime>

#include <pthread.h>

namespace tenon::python {
namespace {

/// Taking the GIL from a busy thread costs milliseconds, so it is done seldom.
constexpr int64_t kMillisBetweenChecks = 50;

Imports loaded;
/// Only this thread runs signal handlers.
std::atomic<unsigned long> main_thread;
int64_t last_check = 0;

int64_t coarse_millis() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000);
}

nb::handle keep(nb::object object) {
  return object.release();
}

}  // namespace

WithoutGil::~WithoutGil() {
  surviving_exit([this] { PyEval_RestoreThread(state_); });
}

void load_imports() {
  const nb::module_ errors = nb::module_::import_("tenon._errors");
  const nb::module_ pyarrow = nb::module_::import_("pyarrow");
  loaded = {
      .make_error = keep(errors.attr("make_error")),
      .make_wait = keep(errors.attr("make_wait")),
      .batch_type = keep(pyarrow.attr("RecordBatch")),
      .import_batch = keep(pyarrow.attr("RecordBatch").attr("_import_from_c")),
      .import_schema = keep(pyarrow.attr("Schema").attr("_import_from_c")),
      .table_from_batches = keep(pyarrow.attr("Table").attr("from_batches")),
      .array_protocol = PyUnicode_InternFromString("__arrow_c_array__"),
      .stream_protocol = PyUnicode_InternFromString("__arrow_c_stream__"),
      .schema_protocol = PyUnicode_InternFromString("__arrow_c_schema__"),
      .export_to_c = keep(pyarrow.attr("RecordBatch").attr("_export_to_c")),
      .schema_name = PyUnicode_InternFromString("schema"),
      .schemas_equal = keep(pyarrow.attr("Schema").attr("equals")),
  };
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] { main_thread = pthread_self(); });
}

const Imports& imports() {
  return loaded;
}

int handle_signals(void* /*context*/) {
  if (pthread_self() != main_thread || coarse_millis() - last_check < kMillisBetweenChecks) {
    return 0;
  }
  const nb::gil_scoped_acquire locked;
  last_check = coarse_millis();
  return static_cast<int>(PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0);
}

nb::str last_message() {
  const char* text = tenon_last_message();
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace"));
}

void raise_failure(tenon_status status) {
  if (PyErr_Occurred() != nullptr) {
    throw nb::python_error();
  }
  raise_object(loaded.make_error(tenon_status_name(status), last_message()));
}

void raise_object(nb::handle exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

}  // namespace tenon::python
