#pragma once

#include <cstdint>
#include <exception>
#include <optional>

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include "tenon/tenon.h"

/// The native half of the Python package: a client of the C interface alone.
namespace tenon::python {

namespace nb = nanobind;

/// The Python objects that the hot paths need, looked up once and never freed.
struct Imports {
  nb::handle make_error;
  nb::handle make_wait;
  nb::handle batch_type;
  nb::handle import_batch;
  nb::handle import_schema;
  nb::handle table_from_batches;
  nb::handle array_protocol;
  nb::handle stream_protocol;
  nb::handle schema_protocol;
  nb::handle export_to_c;
  nb::handle schema_name;
  nb::handle schemas_equal;
};

/// Call once, when the module is imported.
void load_imports();
const Imports& imports();

/// A tenon_interrupt_fn that runs Python's signal handlers now and then, so that Ctrl-C works. What
/// they raise is left pending, for `check` to find.
int handle_signals(void* context);

/// Raises what a callback left pending, or else the exception of `status`.
[[noreturn]] void raise_failure(tenon_status status);

inline tenon_status check(tenon_status status) {
  if (status < 0 || PyErr_Occurred() != nullptr) {
    raise_failure(status);
  }
  return status;
}

/// Runs something that may take the GIL. An exiting interpreter ends a daemon thread there by
/// unwinding it, and destructors would then free Python objects without the GIL. It sleeps instead.
template <typename Action>
auto surviving_exit(Action action) {
  try {
    return action();
  } catch (const abi::__forced_unwind&) {
    for (;;) {
      pause();
    }
  }
}

template <typename... Arguments>
nb::object call_python(nb::handle function, const Arguments&... arguments) {
  return surviving_exit([&] { return function(arguments...); });
}

/// Runs a Python callback for a C function, leaving what it raises pending.
template <typename Action>
int64_t call_back(Action action) noexcept {
  std::optional<nb::gil_scoped_acquire> locked;
  surviving_exit([&] { locked.emplace(); });
  try {
    return action();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return -1;
}

/// Lets other Python threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// Makes a call without the GIL, and raises its failure.
///
/// Every call that can take a lock must come this way: a thread that holds one of tenon's locks may
/// need the GIL, to release an array or to run a callback.
template <typename Action>
tenon_status call(Action action) {
  const tenon_status status = [&] {
    const WithoutGil unlocked;
    return action();
  }();
  return check(status);
}

/// The last message, as a Python string.
nb::str last_message();

[[noreturn]] void raise_object(nb::handle exception);

}  // namespace tenon::python
