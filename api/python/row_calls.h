#pragma once

#include <memory>
#include <vector>

#include "api/python/calls.h"

namespace tenon::python {

/// Joins a few dicts without Arrow. It takes only values that can be read in no other way, and
/// leaves the others to pyarrow. The GIL guards it.
class RowCalls {
 public:
  /// Each column is a PlainColumn of `_plain.py`. The query must outlive it.
  RowCalls(tenon_query* query, const nb::list& inputs, const nb::list& outputs);

  /// A list of dicts, or None if nothing was done, and the rows must go through Arrow.
  nb::object run(const nb::list& rows);

 private:
  struct Column {
    explicit Column(nb::handle description);

    bool read(PyObject* object, tenon_value& value) const;
    nb::object make(const tenon_value& value) const;

    nb::object name;
    char kind;
    int64_t least;
    int64_t most;
    /// None, or a function from a value to an int; for an output, the other way.
    nb::object convert;
  };

  struct FreeCall {
    void operator()(tenon_call* call) const { tenon_call_free(call); }
  };
  struct Caller {
    std::unique_ptr<tenon_call, FreeCall> call;
    std::vector<tenon_value> values;
  };

  nb::object run_with(Caller& caller, const nb::list& rows) const;
  bool read_rows(const nb::list& rows, std::vector<tenon_value>& values,
                 std::vector<nb::object>& held) const;
  nb::list make_rows(const tenon_value* values, size_t rows) const;

  tenon_query* query_;
  std::vector<Column> inputs_;
  std::vector<Column> outputs_;
  std::vector<Caller> idle_;
};

}  // namespace tenon::python
