#include "api/python/row_calls.h"

#include <utility>

namespace tenon::python {
namespace {

nb::object owned_or_raise(PyObject* object) {
  if (object == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(object);
}

bool read_int(PyObject* object, int64_t least, int64_t most, tenon_value& value) {
  int overflow = 1;
  value.as.integer =
      PyLong_CheckExact(object) ? PyLong_AsLongLongAndOverflow(object, &overflow) : 0;
  return overflow == 0 && least <= value.as.integer && value.as.integer <= most;
}

bool read_str(PyObject* object, tenon_value& value) {
  Py_ssize_t size = 0;
  const char* data =
      PyUnicode_CheckExact(object) ? PyUnicode_AsUTF8AndSize(object, &size) : nullptr;
  if (data == nullptr) {
    PyErr_Clear();
  }
  value.as.bytes = {data, static_cast<size_t>(size)};
  return data != nullptr;
}

}  // namespace

RowCalls::Column::Column(nb::handle description)
    : name(description.attr("name")),
      kind(nb::cast<char>(description.attr("kind"))),
      least(nb::cast<int64_t>(description.attr("least"))),
      most(nb::cast<int64_t>(description.attr("most"))),
      convert(description.attr("convert")) {}

bool RowCalls::Column::read(PyObject* object, tenon_value& value) const {
  if (object == Py_None) {
    value.is_null = 1;
    return true;
  }
  switch (kind) {
    case 'b':
      value.as.integer = object == Py_True ? 1 : 0;
      return PyBool_Check(object);
    case 'i':
    case 'u':
      return convert.is_none()
                 ? read_int(object, least, most, value)
                 : read_int(call_python(convert, nb::handle(object)).ptr(), least, most, value);
    case 'f':
      if (PyFloat_CheckExact(object)) {
        value.as.real = PyFloat_AsDouble(object);
        return true;
      }
      if (read_int(object, least, most, value)) {
        value.as.real = static_cast<double>(value.as.integer);
        return true;
      }
      return false;
    case 's':
      return read_str(object, value);
    default:
      if (PyBytes_CheckExact(object)) {
        value.as.bytes = {PyBytes_AsString(object), static_cast<size_t>(PyBytes_Size(object))};
      }
      return PyBytes_CheckExact(object);
  }
}

nb::object RowCalls::Column::make(const tenon_value& value) const {
  if (value.is_null != 0) {
    return nb::none();
  }
  const auto size = static_cast<Py_ssize_t>(value.as.bytes.size);
  switch (kind) {
    case 'b':
      return nb::bool_(value.as.integer != 0);
    case 'i':
      return convert.is_none() ? owned_or_raise(PyLong_FromLongLong(value.as.integer))
                               : call_python(convert, value.as.integer);
    case 'u':
      return owned_or_raise(PyLong_FromUnsignedLongLong(value.as.ubigint));
    case 'f':
      return owned_or_raise(PyFloat_FromDouble(value.as.real));
    case 's':
      return owned_or_raise(PyUnicode_FromStringAndSize(value.as.bytes.data, size));
    default:
      return owned_or_raise(PyBytes_FromStringAndSize(value.as.bytes.data, size));
  }
}

RowCalls::RowCalls(tenon_query* query, const nb::list& inputs, const nb::list& outputs)
    : query_(query) {
  for (const nb::handle column : inputs) {
    inputs_.emplace_back(column);
  }
  for (const nb::handle column : outputs) {
    outputs_.emplace_back(column);
  }
}

nb::object RowCalls::run(const nb::list& rows) {
  Caller caller;
  if (idle_.empty()) {
    call([&] {
      const tenon_status status = tenon_call_new(query_, std::out_ptr(caller.call));
      return status == TENON_ERROR_UNSUPPORTED ? TENON_OK : status;
    });
    if (!caller.call) {
      return nb::none();
    }
  } else {
    caller = std::move(idle_.back());
    idle_.pop_back();
  }
  nb::object joined = run_with(caller, rows);
  // One that has held much is not kept, as its memory counts toward the query's budget.
  constexpr size_t kMostRowsKept = 4096;
  if (joined.is_none() || nb::len(joined) <= kMostRowsKept) {
    idle_.push_back(std::move(caller));
  }
  return joined;
}

nb::object RowCalls::run_with(Caller& caller, const nb::list& rows) const {
  const size_t count = rows.size();
  // Another thread may change a dict while its strings are read.
  std::vector<nb::object> held;
  if (count == 0 || count > tenon_call_capacity(caller.call.get()) ||
      !read_rows(rows, caller.values, held)) {
    return nb::none();
  }
  const tenon_value* joined = nullptr;
  size_t joined_rows = 0;
  const tenon_status status = call([&] {
    return tenon_call_rows(caller.call.get(), caller.values.data(), count, &joined, &joined_rows);
  });
  return status == TENON_OK ? nb::object(make_rows(joined, joined_rows)) : nb::none();
}

bool RowCalls::read_rows(const nb::list& rows, std::vector<tenon_value>& values,
                         std::vector<nb::object>& held) const {
  values.clear();
  for (const nb::handle row : rows) {
    if (!PyDict_CheckExact(row.ptr())) {
      return false;
    }
    for (const Column& column : inputs_) {
      nb::object object = nb::borrow(PyDict_GetItem(row.ptr(), column.name.ptr()));
      if (!object.is_valid() || !column.read(object.ptr(), values.emplace_back())) {
        return false;
      }
      if (column.kind == 's' || column.kind == 'y') {
        held.push_back(std::move(object));
      }
    }
  }
  return true;
}

nb::list RowCalls::make_rows(const tenon_value* values, size_t rows) const {
  nb::list dicts;
  for (size_t row = 0; row < rows; ++row) {
    const nb::dict fields;
    for (const Column& column : outputs_) {
      fields[column.name] = column.make(*values++);
    }
    dicts.append(fields);
  }
  return dicts;
}

}  // namespace tenon::python
