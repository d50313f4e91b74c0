#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/arrow/export.h"
#include "common/arrow/format.h"
#include "common/arrow/owned.h"

namespace tenon::arrow_c {
namespace {

using OwnedSchema = Owned<ArrowSchema>;

struct SchemaMemory {
  std::string name;
  ArrowSpelling spelling;
  std::vector<OwnedSchema> children;
  std::vector<ArrowSchema*> pointers;
  OwnedSchema dictionary;
};

void release_schema(ArrowSchema* schema) {
  delete static_cast<SchemaMemory*>(schema->private_data);
  schema->release = nullptr;
}

OwnedSchema make_schema(std::string name, ArrowSpelling spelling,
                        std::vector<OwnedSchema> children) {
  auto memory =
      std::make_unique<SchemaMemory>(std::move(name), std::move(spelling), std::move(children));
  memory->pointers.reserve(memory->children.size());
  for (OwnedSchema& child : memory->children) {
    memory->pointers.push_back(child.get());
  }
  const std::string& metadata = memory->spelling.metadata;
  ArrowSchema schema{.format = memory->spelling.format.c_str(),
                     .name = memory->name.c_str(),
                     .metadata = metadata.empty() ? nullptr : metadata.data(),
                     .flags = memory->spelling.nullable ? ARROW_FLAG_NULLABLE : 0,
                     .n_children = static_cast<int64_t>(memory->pointers.size()),
                     .children = memory->pointers.data(),
                     .release = release_schema,
                     .private_data = memory.release()};
  return OwnedSchema(&schema);
}

OwnedSchema field_schema(const Field& field, ArrowSpelling spelling) {
  std::vector<OwnedSchema> children;
  if (const NestedType* nested = field.type.nested.get()) {
    for (size_t i = 0; i < nested->children.size(); ++i) {
      children.push_back(field_schema(nested->children[i], child_spelling(*nested, i)));
    }
    if (nested->kind == NestedType::Kind::Map) {
      OwnedSchema entries =
          make_schema("entries", {.format = "+s", .nullable = false}, std::exchange(children, {}));
      children.push_back(std::move(entries));
    }
  }
  return make_schema(field.name, std::move(spelling), std::move(children));
}

OwnedSchema column_schema(const Field& column, TextForm form) {
  if (column.type.id != TypeId::Varchar || form == TextForm::Offsets) {
    return field_schema(column, spelling_of(column.type));
  }
  if (form == TextForm::Views) {
    return make_schema(column.name, {.format = "vu"}, {});
  }
  OwnedSchema codes = make_schema(column.name, {.format = "i"}, {});
  OwnedSchema& entries = static_cast<SchemaMemory*>(codes->private_data)->dictionary;
  entries = make_schema("", spelling_of(column.type), {});
  codes.get()->dictionary = entries.get();
  return codes;
}

}  // namespace

void export_schema(const Schema& columns, ArrowSchema* out, TextForm form) {
  std::vector<OwnedSchema> fields;
  fields.reserve(columns.size());
  for (const Field& column : columns) {
    fields.push_back(column_schema(column, form));
  }
  OwnedSchema schema = make_schema("", {.format = "+s", .nullable = false}, std::move(fields));
  *out = std::exchange(*schema.get(), {});
}

}  // namespace tenon::arrow_c
