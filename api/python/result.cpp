#include "api/python/result.h"

#include <utility>

namespace tenon::python {

void FreeResult::operator()(tenon_result* result) const {
  // Releasing the input may run Python code, which must not see a pending exception.
  const nb::error_scope pending;
  const WithoutGil unlocked;
  tenon_result_free(result);
}

tenon_status Result::drain() {
  for (;;) {
    Owned<ArrowArray> batch;
    const tenon_status status = tenon_result_next(handle_.get(), batch.get());
    if (status == TENON_DONE) {
      tenon_result_free(handle_.release());
    }
    if (status != TENON_OK) {
      return status;
    }
    batches_.push_back(std::move(batch));
  }
}

nb::object Result::take_table() {
  nb::list batches;
  for (Owned<ArrowArray>& batch : std::exchange(batches_, {})) {
    batches.append(to_pyarrow(std::move(batch), schema_));
  }
  return call_python(imports().table_from_batches, batches, schema_);
}

void Result::raise_wait(tenon_status status, nb::handle self) {
  const nb::str message = last_message();
  raise_object(imports().make_wait(tenon_status_name(status), message, take_table(),
                                   tenon_result_taken(handle_.get()), self.attr("read_all"),
                                   tenon_result_timeout(handle_.get())));
}

nb::object Result::finish(tenon_status status) {
  if (status == TENON_DONE) {
    return take_table();
  }
  const nb::object self = nb::cast(std::move(*this), nb::rv_policy::move);
  nb::cast<Result&>(self).raise_wait(status, self);
}

template <typename Action>
tenon_status Result::exclusively(Action action) {
  if (busy_) {
    raise_object(imports().make_error("usage", "error[usage]: the result is already being read"));
  }
  if (!handle_) {
    return TENON_DONE;
  }
  busy_ = true;
  const auto idle = [](bool* busy) { *busy = false; };
  const std::unique_ptr<bool, decltype(idle)> until_return(&busy_);
  return call(action);
}

nb::object Result::read_all() {
  const tenon_status status = exclusively([this] { return drain(); });
  if (status != TENON_DONE) {
    raise_wait(status, nb::find(*this));
  }
  return take_table();
}

nb::object Result::next() {
  Owned<ArrowArray> batch;
  const tenon_status status =
      exclusively([&] { return tenon_result_next(handle_.get(), batch.get()); });
  if (status == TENON_DONE) {
    // After a LIMIT, this lets go of an input that was not read to its end.
    handle_.reset();
    throw nb::stop_iteration();
  }
  if (status != TENON_OK) {
    raise_wait(status, nb::find(*this));
  }
  return to_pyarrow(std::move(batch), schema_);
}

}  // namespace tenon::python
