#include "api/python/arrow_input.h"

#include <cerrno>
#include <utility>

namespace tenon::python {
namespace {

uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

template <typename Struct>
Owned<Struct> take_capsule(nb::handle capsule, const char* name) {
  auto* source = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (source == nullptr) {
    throw nb::python_error();
  }
  return Owned<Struct>(source);
}

template <typename Struct>
void move_to(Owned<Struct>& source, Struct* out) {
  *out = std::exchange(*source.get(), {});
}

/// A stream of one batch, for a consumer that asks for the schema once.
struct OneBatch {
  Owned<ArrowSchema> schema;
  Owned<ArrowArray> batch;

  static OneBatch& of(ArrowArrayStream* stream) {
    return *static_cast<OneBatch*>(stream->private_data);
  }
  static int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
    move_to(of(stream).schema, out);
    return out->release != nullptr ? 0 : EINVAL;
  }
  static int get_next(ArrowArrayStream* stream, ArrowArray* out) {
    move_to(of(stream).batch, out);
    return 0;
  }
  static const char* get_last_error(ArrowArrayStream* /*stream*/) { return nullptr; }
  static void release(ArrowArrayStream* stream) {
    delete &of(stream);
    stream->release = nullptr;
  }
};

}  // namespace

ArrowInput::ArrowInput(nb::handle object) {
  const Imports& known = imports();
  if (object.type().is(known.batch_type)) {
    // The commonest input in small calls, where making two capsules would show.
    call_python(known.export_to_c, object, address_of(batch.get()), address_of(schema.get()));
  } else if (nb::hasattr(object, known.stream_protocol)) {
    stream = take_capsule<ArrowArrayStream>(call_python(object.attr(known.stream_protocol)),
                                            "arrow_array_stream");
  } else if (nb::hasattr(object, known.array_protocol)) {
    const nb::object capsules = call_python(object.attr(known.array_protocol));
    schema = take_capsule<ArrowSchema>(nb::object(capsules[0]), "arrow_schema");
    batch = take_capsule<ArrowArray>(nb::object(capsules[1]), "arrow_array");
  } else {
    nb::raise_type_error(
        "expected a path or Arrow data (an object with __arrow_c_stream__ or __arrow_c_array__), "
        "not %s",
        nb::inst_name(object).c_str());
  }
}

ArrowArrayStream* ArrowInput::as_stream() {
  if (batch) {
    *stream.get() = {.get_schema = OneBatch::get_schema,
                     .get_next = OneBatch::get_next,
                     .get_last_error = OneBatch::get_last_error,
                     .release = OneBatch::release,
                     .private_data = new OneBatch{std::move(schema), std::move(batch)}};
  }
  return stream.get();
}

std::shared_ptr<Owned<ArrowSchema>> BatchExporter::export_batch(nb::handle batch, ArrowArray* out) {
  const Imports& known = imports();
  // Copies, as another thread may replace both while pyarrow has let go of the GIL.
  const nb::object last = last_;
  auto exported = exported_;
  const nb::object schema = batch.attr(known.schema_name);
  constexpr bool kWithMetadata = true;
  if (exported && call_python(known.schemas_equal, last, schema, kWithMetadata).is(Py_True)) {
    call_python(known.export_to_c, batch, address_of(out));
    return exported;
  }
  exported = std::make_shared<Owned<ArrowSchema>>();
  call_python(known.export_to_c, batch, address_of(out), address_of(exported->get()));
  exported_ = exported;
  last_ = schema;
  return exported;
}

bool has_rows(nb::handle object) {
  return nb::hasattr(object, imports().stream_protocol) ||
         nb::hasattr(object, imports().array_protocol);
}

Owned<ArrowSchema> schema_of(nb::handle object) {
  if (!nb::hasattr(object, imports().schema_protocol)) {
    nb::raise_type_error(
        "expected a path or an Arrow schema (an object with __arrow_c_schema__), not %s",
        nb::inst_name(object).c_str());
  }
  return take_capsule<ArrowSchema>(call_python(object.attr(imports().schema_protocol)),
                                   "arrow_schema");
}

nb::object to_pyarrow(Owned<ArrowSchema> schema) {
  return call_python(imports().import_schema, address_of(schema.get()));
}

nb::object to_pyarrow(Owned<ArrowArray> batch, nb::handle schema) {
  return call_python(imports().import_batch, address_of(batch.get()), schema);
}

}  // namespace tenon::python
