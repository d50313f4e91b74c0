// The C functions that send events to a query and pull its output.

#include <span>
#include <utility>

#include <fmt/format.h>

#include "api/c/handles.h"
#include "common/names.h"

namespace tenon::host {
namespace {

using runtime::Event;
using runtime::EventKind;
using runtime::Op;

static_assert(Op{TENON_OP_INSERT} == Op::Insert && Op{TENON_OP_UPDATE_BEFORE} == Op::UpdateBefore &&
              Op{TENON_OP_UPDATE_AFTER} == Op::UpdateAfter && Op{TENON_OP_DELETE} == Op::Delete);

std::vector<Op> read_ops(const tenon_op* ops, size_t count) {
  std::vector<Op> result(count);
  for (size_t i = 0; i < count; ++i) {
    if (required(ops, "ops")[i] > TENON_OP_DELETE) {
      throw Error(ErrorKind::Usage, fmt::format("{} is not an op", ops[i]));
    }
    result[i] = Op{ops[i]};
  }
  return result;
}

EventKind signal_named(std::string_view name) {
  constexpr std::pair<std::string_view, EventKind> kSignals[] = {
      {"history_start", EventKind::HistoryStart},
      {"history_end", EventKind::HistoryEnd},
      {"heartbeat", EventKind::Heartbeat},
      {"end", EventKind::End},
  };
  for (const auto& [spelling, kind] : kSignals) {
    if (spelling == name) {
      return kind;
    }
  }
  throw Error(ErrorKind::Usage, fmt::format("there is no signal \"{}\"", printable(name)), {},
              "the signals are history_start, history_end, heartbeat and end");
}

ArrowRows batch_rows(Query& query, size_t port, const ArrowSchema* schema, ArrowArray* batch) {
  if (batch->release == nullptr) {
    throw Error(ErrorKind::Input, "the Arrow batch is NULL or was already released");
  }
  query.check_takes_rows(port);
  return {query.port(port).name, query.importer(port, *required(schema, "schema")),
          arrow_c::adopt(batch)};
}

ArrowRows stream_rows(Query& query, size_t port, ArrowArrayStream* batches) {
  query.check_takes_rows(port);
  return query.rows_of(port, batches);
}

void probe(const std::shared_ptr<Query>& query, Result::Events events, tenon_result** out) {
  required(out, "out");
  *out = new tenon_result(query, 0, std::move(events), Result::Extent::WholeInput);
}

/// Applies the events now, unless they can give output.
void send(const std::shared_ptr<Query>& query, size_t port, EventKind kind, Result::Events events,
          tenon_result** out) {
  auto result = std::make_unique<tenon_result>(query, port, std::move(events));
  if (!query->gives_output(port, kind)) {
    result->next();
  } else if (out == nullptr) {
    throw Error(ErrorKind::Usage,
                fmt::format("this event of \"{}\" can give rows, so `out` must not be NULL",
                            printable(query->port(port).name)));
  }
  if (out != nullptr) {
    *out = result.release();
  }
}

std::optional<Batch> next_or_fail(Result& result) {
  const Call call(result.stop_token());
  try {
    std::optional<Batch> batch = result.next();
    if (batch || result.done()) {
      return batch;
    }
  } catch (const runtime::Cancelled&) {
    throw Error(ErrorKind::Io, "the result was cancelled");
  }
  report_wait(result.query().engine());
  throw Error(ErrorKind::Usage, fmt::format("an Arrow stream cannot wait, after {} rows: {}",
                                            result.taken(), last_message()));
}

size_t read_fully(tenon_read_fn read, void* context, std::span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const int64_t count = read(context, buffer.data() + filled, buffer.size() - filled);
    if (count < 0 || std::cmp_greater(count, buffer.size() - filled)) {
      throw Error(ErrorKind::Io, "the checkpoint could not be read");
    }
    if (count == 0) {
      break;
    }
    filled += count;
  }
  return filled;
}

}  // namespace
}  // namespace tenon::host

using namespace tenon;
using namespace tenon::host;

tenon_status tenon_probe(tenon_query* query, const ArrowSchema* schema, ArrowArray* batch,
                         tenon_result** out) {
  clear(out);
  auto owned = take(batch);
  return with_query(query, [&](Query& self) {
    probe(query->query, batch_rows(self, 0, schema, owned.get()), out);
  });
}

tenon_status tenon_probe_stream(tenon_query* query, ArrowArrayStream* batches, tenon_result** out) {
  clear(out);
  auto owned = take(batches);
  return with_query(query, [&](Query& self) {
    required(batches, "batches");
    probe(query->query, stream_rows(self, 0, owned.get()), out);
  });
}

tenon_status tenon_run(tenon_query* query, tenon_result** out) {
  clear(out);
  return with_query(query,
                    [&](Query& self) { probe(query->query, self.open_driving_rows(), out); });
}

tenon_status tenon_result_next(tenon_result* result, ArrowArray* out) {
  clear(out);
  if (result == nullptr) {
    return guarded({}, {}, [&] { required(result, "result"); });
  }
  return guarded(result->stop_token(), result->query().sql(),
                 [&] { return result->next(required(out, "out")); });
}

uint64_t tenon_result_taken(const tenon_result* result) {
  return result != nullptr ? result->taken() : 0;
}

int64_t tenon_result_timeout(const tenon_result* result) {
  return result != nullptr ? result->timeout() : -1;
}

tenon_status tenon_result_export(tenon_result* result, ArrowArrayStream* out) {
  clear(out);
  std::unique_ptr<tenon_result, decltype(&tenon_result_free)> owned(result, tenon_result_free);
  return guarded({}, {}, [&] {
    const Query& query = required(result, "result")->query();
    required(out, "out");
    arrow_c::export_stream(
        query.output(), [owned = std::move(owned)] { return next_or_fail(*owned); }, out,
        query.text_form());
  });
}

void tenon_result_free(tenon_result* result) {
  destroy(result);
}

void tenon_cancel(tenon_query* query) {
  if (query != nullptr) {
    query->query->cancel();
  }
}

tenon_status tenon_push(tenon_query* query, const char* name, const ArrowSchema* schema,
                        ArrowArray* batch, const tenon_op* ops, size_t op_count,
                        tenon_result** out) {
  clear(out);
  auto owned = take(batch);
  return with_query(query, [&](Query& self) {
    const size_t port = self.find_port(required(name, "name"));
    if (op_count > 1 && std::cmp_not_equal(op_count, owned->length)) {
      throw Error(ErrorKind::Usage, fmt::format("\"{}\" was given {} ops for {} rows",
                                                printable(name), op_count, owned->length));
    }
    ArrowRows rows = batch_rows(self, port, schema, owned.get());
    rows.set_ops(read_ops(ops, op_count));
    send(query->query, port, EventKind::Rows, std::move(rows), out);
  });
}

tenon_status tenon_push_stream(tenon_query* query, const char* name, ArrowArrayStream* batches,
                               const tenon_op* ops, size_t op_count, tenon_result** out) {
  clear(out);
  auto owned = take(batches);
  return with_query(query, [&](Query& self) {
    required(batches, "batches");
    const size_t port = self.find_port(required(name, "name"));
    ArrowRows rows = stream_rows(self, port, owned.get());
    rows.set_ops(read_ops(ops, op_count));
    send(query->query, port, EventKind::Rows, std::move(rows), out);
  });
}

tenon_status tenon_signal(tenon_query* query, const char* name, const char* signal,
                          tenon_result** out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    const EventKind kind = signal_named(required(signal, "signal"));
    send(query->query, self.find_port(required(name, "name")), kind, Event{.kind = kind}, out);
  });
}

tenon_status tenon_watermark(tenon_query* query, const char* name, int64_t micros,
                             tenon_result** out) {
  clear(out);
  return with_query(query, [&](Query& self) {
    send(query->query, self.find_port(required(name, "name")), EventKind::Watermark,
         Event{.kind = EventKind::Watermark, .watermark = micros}, out);
  });
}

tenon_status tenon_gate(tenon_query* query) {
  return with_query(query, [](Query& self) -> tenon_status {
    const runtime::Engine& engine = self.engine();
    self.tick();
    if (self.over_tables_alone() || engine.gate_open()) {
      return TENON_OK;
    }
    report_wait(engine);
    return TENON_GATE_CLOSED;
  });
}

tenon_status tenon_set_clock(tenon_query* query, int64_t micros) {
  return with_query(query, [&](Query& self) { self.set_clock(micros); });
}

tenon_status tenon_checkpoint(tenon_query* query, tenon_write_fn write, void* context) {
  return with_query(query, [&](Query& self) {
    required(write, "write");
    Call::hold_query();
    self.tick();
    const auto sink = [&](std::string_view bytes) {
      if (write(context, bytes.data(), bytes.size()) != 0) {
        throw Error(ErrorKind::Io, "the checkpoint could not be written");
      }
    };
    self.engine().save(sink, {});
  });
}

tenon_status tenon_restore(tenon_query* query, tenon_read_fn read, void* context) {
  return with_query(query, [&](Query& self) {
    required(read, "read");
    Call::hold_query();
    self.tick();
    self.engine().restore(
        [&](std::span<char> buffer) { return read_fully(read, context, buffer); });
  });
}
