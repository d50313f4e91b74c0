#include "api/python/pulled_rows.h"

#include <cerrno>
#include <cstdint>

namespace tenon::python {
namespace {

/// Runs `action` on the stream's reader, and gives an errno.
template <typename Action>
int with_reader(ArrowArrayStream* stream, Action action) {
  const int64_t status = call_back([&] {
    action(nb::handle(static_cast<PyObject*>(stream->private_data)));
    return 0;
  });
  return status == 0 ? 0 : EIO;
}

void export_to(const nb::object& exported, void* out) {
  call_python(exported.attr("_export_to_c"), reinterpret_cast<uintptr_t>(out));
}

int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
  return with_reader(stream, [&](nb::handle reader) { export_to(reader.attr("schema"), out); });
}

int get_next(ArrowArrayStream* stream, ArrowArray* out) {
  *out = {};
  return with_reader(stream, [&](nb::handle reader) {
    try {
      export_to(call_python(reader.attr("read_next_batch")), out);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_StopIteration)) {
        throw;
      }
    }
  });
}

const char* get_last_error(ArrowArrayStream* /*stream*/) {
  return "its reader raised an exception";
}

void release(ArrowArrayStream* stream) {
  with_reader(stream, [](nb::handle reader) {
    const nb::error_scope pending;
    call_python(nb::steal(reader).attr("close"));
  });
  stream->release = nullptr;
}

}  // namespace

int open_pulled_rows(void* opener, const char* name, const char* script, ArrowArrayStream* out) {
  return static_cast<int>(call_back([&] {
    nb::object reader = call_python(static_cast<PyObject*>(opener), name, script);
    *out = {.get_schema = get_schema,
            .get_next = get_next,
            .get_last_error = get_last_error,
            .release = release,
            .private_data = reader.release().ptr()};
    return 0;
  }));
}

}  // namespace tenon::python
