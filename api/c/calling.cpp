// The C functions that join a few rows at a time, without Arrow.

#include <fmt/format.h>

#include "api/c/handles.h"
#include "api/c/values.h"
#include "common/names.h"
#include "runtime/abi/abi.h"

namespace tenon::host {

struct PreparedCall {
  explicit PreparedCall(std::shared_ptr<Query> owner)
      : query(std::move(owner)),
        direct(query->engine()),
        input(query->port(0)),
        output(query->output(), query->engine().work_account()) {}

  size_t capacity() const { return query->over_tables_alone() ? runtime::kFrame : 1; }

  tenon_status join(const tenon_value* values, size_t rows) {
    if (rows > capacity()) {
      throw Error(ErrorKind::Usage,
                  fmt::format("the call was given {} rows, but takes only {}", rows, capacity()));
    }
    const Batch& batch = input.read(values, rows);
    output.clear();
    query->tick();
    return direct.run(batch, output) ? TENON_OK : join_as_result(batch);
  }

  tenon_status join_as_result(const Batch& batch) {
    output.clear();
    runtime::Event event{.kind = runtime::EventKind::Rows, .batch = batch};
    event.origin = numbered_rows(query->port(0).name, 0);
    Result result(query, 0, std::move(event), Result::Extent::WholeInput);
    while (const std::optional<Batch> joined = result.next()) {
      output.take_rows(*joined);
    }
    return result.done() ? TENON_OK : report_wait(query->engine());
  }

  std::shared_ptr<Query> query;
  runtime::DirectCall direct;
  InputValues input;
  OutputValues output;
};

namespace {

void refuse_nested(const Schema& columns, const std::vector<bool>& wanted) {
  for (size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].type.id == TypeId::Nested && (wanted.empty() || wanted[index])) {
      throw Error(
          ErrorKind::Unsupported,
          fmt::format("a call with the nested column \"{}\"", printable(columns[index].name)), {},
          "use tenon_probe, which takes Arrow");
    }
  }
}

/// These keep something of a row while it waits, which only a result can.
void refuse_long_waits(const Query& query) {
  for (const runtime::Port& port : query.ports()) {
    if (port.wait_on_miss || port.kind == runtime::Port::Kind::TwoWay) {
      throw Error(ErrorKind::Unsupported,
                  port.wait_on_miss ? "a call with wait_on_miss" : "a call of a two-way join", {},
                  "use tenon_push");
    }
  }
}

}  // namespace
}  // namespace tenon::host

using namespace tenon;
using namespace tenon::host;

struct tenon_call : PreparedCall {
  using PreparedCall::PreparedCall;
};

tenon_status tenon_call_new(tenon_query* query, tenon_call** out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    required(out, "out");
    refuse_nested(self.port(0).columns, self.port(0).wanted);
    refuse_nested(self.output(), {});
    refuse_long_waits(self);
    self.check_takes_rows(0);
    *out = new tenon_call(query->query);
  });
}

void tenon_call_free(tenon_call* call) {
  destroy(call);
}

size_t tenon_call_capacity(const tenon_call* call) {
  return call != nullptr ? call->capacity() : 0;
}

tenon_status tenon_call_rows(tenon_call* call, const tenon_value* values, size_t rows,
                             const tenon_value** out, size_t* out_rows) {
  clear(out);
  clear(out_rows);
  if (call == nullptr) {
    return guarded({}, {}, [&] { required(call, "call"); });
  }
  return guarded(call->query->stop_token(), call->query->sql(), [&] {
    required(out, "out");
    required(out_rows, "out_rows");
    const bool has_values = rows > 0 && !call->query->port(0).columns.empty();
    const tenon_status status = call->join(has_values ? required(values, "values") : values, rows);
    *out = call->output.all().data();
    *out_rows = call->output.all().size() / call->query->output().size();
    return status;
  });
}
