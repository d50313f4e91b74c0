// tenon's C interface with RAII and exceptions. It needs C++17, and tenon/tenon.h has the rules.
#ifndef TENON_TENON_HPP
#define TENON_TENON_HPP

#include <chrono>
#include <cstdint>
#include <istream>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/tenon.h"

namespace tenon {
inline namespace v1 {

class Error : public std::runtime_error {
 public:
  explicit Error(tenon_status status) : std::runtime_error(tenon_last_message()), status_(status) {}

  tenon_status status() const { return status_; }
  /// The CLASS of `error[CLASS]`.
  std::string_view kind() const { return tenon_status_name(status_); }

 private:
  tenon_status status_;
};

namespace detail {

inline tenon_status check(tenon_status status) {
  if (status < 0) {
    throw Error(status);
  }
  return status;
}

struct Free {
  void operator()(tenon_script* script) const { tenon_script_free(script); }
  void operator()(tenon_query* query) const { tenon_query_free(query); }
  void operator()(tenon_result* result) const { tenon_result_free(result); }
  void operator()(tenon_call* call) const { tenon_call_free(call); }
  void operator()(char* text) const { tenon_text_free(text); }
};

template <typename T>
using Handle = std::unique_ptr<T, Free>;

/// Calls a C function whose last parameter gives out a `T`.
template <typename T, typename Function, typename... Arguments>
Handle<T> make(Function function, Arguments... arguments) {
  T* made = nullptr;
  check(function(arguments..., &made));
  return Handle<T>(made);
}

}  // namespace detail

/// Owns an Arrow struct. Pass `get()` to whatever fills it, reads it or moves from it.
template <typename Struct>
class Arrow {
 public:
  Arrow() = default;
  Arrow(Arrow&& other) noexcept : value_(std::exchange(other.value_, {})) {}
  Arrow& operator=(Arrow&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Arrow() {
    if (*this) {
      value_.release(&value_);
    }
  }

  explicit operator bool() const { return value_.release != nullptr; }
  Struct* get() { return &value_; }
  const Struct& operator*() const { return value_; }
  const Struct* operator->() const { return &value_; }

 private:
  Struct value_{};
};

/// The output of one input. Rows are taken and joined as it is pulled.
class [[nodiscard]] Result {
 public:
  explicit Result(detail::Handle<tenon_result> handle) : handle_(std::move(handle)) {}

  /// The next batch. It is empty at the end and during a wait: `done` tells which.
  Arrow<ArrowArray> next() {
    Arrow<ArrowArray> batch;
    status_ = tenon_result_next(get(), batch.get());
    detail::check(status_);
    return batch;
  }
  bool done() const { return status_ == TENON_DONE; }
  /// Of the last call to `next`.
  tenon_status status() const { return status_; }
  uint64_t taken() const { return tenon_result_taken(get()); }
  int64_t timeout() const { return tenon_result_timeout(get()); }

  Arrow<ArrowArrayStream> to_stream() && {
    Arrow<ArrowArrayStream> stream;
    detail::check(tenon_result_export(handle_.release(), stream.get()));
    return stream;
  }

  tenon_result* get() const { return handle_.get(); }

 private:
  detail::Handle<tenon_result> handle_;
  tenon_status status_ = TENON_OK;
};

/// Joins a few rows at a time, without Arrow. See tenon_call_rows.
class RowCall {
 public:
  struct Output {
    const tenon_value* values = nullptr;
    size_t rows = 0;
    /// TENON_OK, or what the row must wait for.
    tenon_status status = TENON_OK;
  };

  explicit RowCall(detail::Handle<tenon_call> handle) : handle_(std::move(handle)) {}

  size_t capacity() const { return tenon_call_capacity(get()); }
  /// The output lasts until the next call.
  [[nodiscard]] Output join(const tenon_value* values, size_t rows = 1) {
    Output output;
    output.status = tenon_call_rows(get(), values, rows, &output.values, &output.rows);
    detail::check(output.status);
    return output;
  }

  tenon_call* get() const { return handle_.get(); }

 private:
  detail::Handle<tenon_call> handle_;
};

/// A compiled query. Any number of threads may use it at once.
class Query {
 public:
  explicit Query(detail::Handle<tenon_query> handle) : handle_(std::move(handle)) {}

  Arrow<ArrowSchema> output_schema() const {
    Arrow<ArrowSchema> schema;
    detail::check(tenon_output_schema(get(), schema.get()));
    return schema;
  }
  Arrow<ArrowSchema> input_schema(const char* name = nullptr) const {
    Arrow<ArrowSchema> schema;
    detail::check(tenon_input_schema(get(), name, schema.get()));
    return schema;
  }
  std::string explain(const char* format = "text") const {
    return detail::make<char>(tenon_explain, get(), format).get();
  }
  std::string warnings() const { return detail::make<char>(tenon_warnings, get()).get(); }
  std::string metrics(const char* format = "json") const {
    return detail::make<char>(tenon_metrics, get(), format).get();
  }

  Result probe(const ArrowSchema& schema, ArrowArray* batch) const {
    return start(tenon_probe, &schema, batch);
  }
  Result probe(ArrowArrayStream* batches) const { return start(tenon_probe_stream, batches); }
  Result run() const { return start(tenon_run); }
  RowCall row_call() const { return RowCall(detail::make<tenon_call>(tenon_call_new, get())); }
  void cancel() const { tenon_cancel(get()); }

  void replace_table(const char* name, ArrowArrayStream* rows) const {
    detail::check(tenon_replace_table(get(), name, rows));
  }

  // For events that give no output. Those that can give some throw, and need the `exchange` forms.
  void push(const char* name, const ArrowSchema& schema, ArrowArray* batch,
            const std::vector<tenon_op>& ops = {}) const {
    detail::check(tenon_push(get(), name, &schema, batch, ops.data(), ops.size(), nullptr));
  }
  void push(const char* name, ArrowArrayStream* batches,
            const std::vector<tenon_op>& ops = {}) const {
    detail::check(tenon_push_stream(get(), name, batches, ops.data(), ops.size(), nullptr));
  }
  void signal(const char* name, const char* signal) const {
    detail::check(tenon_signal(get(), name, signal, nullptr));
  }
  void watermark(const char* name, std::chrono::microseconds since_1970) const {
    detail::check(tenon_watermark(get(), name, since_1970.count(), nullptr));
  }

  // For the sides of a two-way join, and the driving stream of a summary: the event is applied as
  // its result is pulled.
  Result exchange(const char* name, const ArrowSchema& schema, ArrowArray* batch) const {
    return start(tenon_push, name, &schema, batch, nullptr, size_t{0});
  }
  Result exchange_signal(const char* name, const char* signal) const {
    return start(tenon_signal, name, signal);
  }
  Result exchange_watermark(const char* name, std::chrono::microseconds since_1970) const {
    return start(tenon_watermark, name, since_1970.count());
  }

  bool gate_open() const { return detail::check(tenon_gate(get())) == TENON_OK; }
  void set_clock(std::chrono::microseconds elapsed) const {
    detail::check(tenon_set_clock(get(), elapsed.count()));
  }

  void checkpoint(std::ostream& out) const { detail::check(tenon_checkpoint(get(), write, &out)); }
  void restore(std::istream& in) const { detail::check(tenon_restore(get(), read, &in)); }

  tenon_query* get() const { return handle_.get(); }

 private:
  template <typename Function, typename... Arguments>
  Result start(Function function, Arguments... arguments) const {
    return Result(detail::make<tenon_result>(function, get(), arguments...));
  }

  static int write(void* context, const void* bytes, size_t size) noexcept try {
    auto& out = *static_cast<std::ostream*>(context);
    return out.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size)) ? 0 : 1;
  } catch (...) {
    return 1;
  }

  static int64_t read(void* context, void* bytes, size_t size) noexcept try {
    auto& in = *static_cast<std::istream*>(context);
    return in.rdbuf()->sgetn(static_cast<char*>(bytes), static_cast<std::streamsize>(size));
  } catch (...) {
    return -1;
  }

  detail::Handle<tenon_query> handle_;
};

/// SQL, and the tables and streams that the host gives it.
class Script {
 public:
  explicit Script(std::string_view sql)
      : handle_(detail::make<tenon_script>(tenon_script_new, sql.empty() ? "" : sql.data(),
                                           sql.size())) {}

  Script& add_table(const char* name, ArrowArrayStream* rows) {
    return checked(tenon_script_add_table(get(), name, rows));
  }
  Script& declare_table(const char* name, const ArrowSchema& schema) {
    return checked(tenon_script_declare_table(get(), name, &schema));
  }
  Script& declare_stream(const char* name, const ArrowSchema& schema) {
    return checked(tenon_script_declare_stream(get(), name, &schema));
  }
  Script& set_option(const char* name, const char* value) {
    return checked(tenon_script_set_option(get(), name, value));
  }
  Script& set_interrupt(tenon_interrupt_fn interrupt, void* context) {
    return checked(tenon_script_set_interrupt(get(), interrupt, context));
  }

  Query compile() const { return Query(detail::make<tenon_query>(tenon_compile, get())); }

  tenon_script* get() const { return handle_.get(); }

 private:
  Script& checked(tenon_status status) {
    detail::check(status);
    return *this;
  }

  detail::Handle<tenon_script> handle_;
};

}  // namespace v1
}  // namespace tenon

#endif
