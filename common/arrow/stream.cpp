#include "common/arrow/stream.h"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "common/arrow/export.h"
#include "common/error.h"

namespace tenon::arrow_c {
namespace {

struct ExportedStream {
  Schema columns;
  BatchSource next;
  TextForm form;
  std::string error;
  int status = 0;
};

ExportedStream& state_of(ArrowArrayStream* stream) {
  return *static_cast<ExportedStream*>(stream->private_data);
}

/// A stream that has failed keeps failing, so that no consumer can skip the lost rows.
template <typename Action>
int guarded(ExportedStream& state, Action action) noexcept {
  try {
    try {
      if (state.status == 0) {
        action();
      }
    } catch (...) {
      const Error error = current_error();
      state.status = error.kind() == ErrorKind::Io ? EIO : EINVAL;
      state.error = fmt::format("error[{}]: {}", name_of(error.kind()), error.message());
    }
  } catch (...) {
    state.status = ENOMEM;
  }
  return state.status;
}

int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
  ExportedStream& state = state_of(stream);
  return guarded(state, [&] { export_schema(state.columns, out, state.form); });
}

int get_next(ArrowArrayStream* stream, ArrowArray* out) {
  ExportedStream& state = state_of(stream);
  return guarded(state, [&] {
    *out = {};
    if (std::optional<Batch> batch = state.next ? state.next() : std::nullopt) {
      export_batch(state.columns, std::move(*batch), out, state.form);
    } else {
      state.next = nullptr;
    }
  });
}

const char* get_last_error(ArrowArrayStream* stream) {
  const std::string& error = state_of(stream).error;
  return error.empty() ? nullptr : error.c_str();
}

void release_stream(ArrowArrayStream* stream) {
  delete &state_of(stream);
  stream->release = nullptr;
}

}  // namespace

StreamReader::StreamReader(ArrowArrayStream* stream, std::string relation)
    : stream_(stream), relation_(std::move(relation)) {
  if (!stream_) {
    throw Error(ErrorKind::Input,
                fmt::format("the Arrow stream of \"{}\" was already consumed", relation_));
  }
  check(stream_->get_schema(stream_.get(), schema_.get()));
}

SharedArray StreamReader::next() {
  ArrowArray array{};
  check(stream_->get_next(stream_.get(), &array));
  return array.release != nullptr ? adopt(&array) : nullptr;
}

void StreamReader::check(int status) {
  if (status == 0) {
    return;
  }
  const char* reason = stream_->get_last_error(stream_.get());
  const std::string text = reason != nullptr ? reason : std::generic_category().message(status);
  throw Error(ErrorKind::Input, fmt::format("the Arrow stream of \"{}\" failed: {}", relation_,
                                            text.substr(0, text.find('\n'))));
}

void export_stream(Schema columns, BatchSource next, ArrowArrayStream* out, TextForm form) {
  *out = {.get_schema = get_schema,
          .get_next = get_next,
          .get_last_error = get_last_error,
          .release = release_stream,
          .private_data = new ExportedStream{std::move(columns), std::move(next), form}};
}

}  // namespace tenon::arrow_c
