#include "common/arrow/field_layout.h"

#include <memory>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "common/error.h"
#include "common/limits.h"

namespace tenon::arrow_c {
namespace {

using Kind = NestedType::Kind;

std::span<ArrowSchema* const> children_of(const ArrowSchema& field) {
  return {field.children, static_cast<size_t>(field.n_children)};
}

Kind kind_of(Layout layout) {
  switch (layout) {
    case Layout::Struct:
      return Kind::Struct;
    case Layout::List:
    case Layout::ListView:
    case Layout::FixedList:
      return Kind::List;
    case Layout::Map:
      return Kind::Map;
    case Layout::DenseUnion:
    case Layout::SparseUnion:
      return Kind::Union;
    default:
      return Kind::Other;
  }
}

bool has_right_children(const ArrowSchema& field, const Format& format) {
  switch (kind_of(format.layout)) {
    case Kind::Struct:
      return field.n_children >= 0;
    case Kind::List:
      return field.n_children == 1;
    case Kind::Map:
      return field.n_children == 1 && field.children[0]->n_children == 2;
    case Kind::Union:
      return std::cmp_equal(field.n_children, format.codes.size());
    default:
      return field.n_children == (format.layout == Layout::RunEnds ? 2 : 0);
  }
}

Format format_of_field(const ArrowSchema& field) {
  Format format =
      parse_format(field.format != nullptr ? field.format : "", metadata_bytes(field.metadata));
  if (!has_right_children(field, format) ||
      (field.dictionary != nullptr && !format.type.is_integer())) {
    throw Error(ErrorKind::Input, fmt::format("malformed Arrow type '{}'", field.format));
  }
  if (field.dictionary != nullptr) {
    format.layout = Layout::Dictionary;
  }
  return format;
}

/// The field that holds the values of a dictionary or of runs, else null.
const ArrowSchema* values_field(const ArrowSchema& field) {
  if (field.dictionary == nullptr && std::string_view(field.format) == "+r") {
    return field.children[1];
  }
  return field.dictionary;
}

ArrowSpelling spelling_of_field(const ArrowSchema& field) {
  const ArrowSchema* values = values_field(field);
  ArrowSpelling spelling =
      values != nullptr ? spelling_of_field(*values) : ArrowSpelling{.format = field.format};
  const std::string_view metadata = metadata_bytes(field.metadata);
  if (values == nullptr && !extension_name(metadata).empty()) {
    spelling.metadata = metadata;
  }
  spelling.nullable = (field.flags & ARROW_FLAG_NULLABLE) != 0;
  return spelling;
}

Type type_at_depth(const ArrowSchema& field, size_t depth) {
  if (depth > limits::kNesting) {
    throw Error(ErrorKind::Limit,
                fmt::format("a type has more than {} levels of nesting", limits::kNesting));
  }
  Format format = format_of_field(field);
  if (const ArrowSchema* values = values_field(field)) {
    return type_at_depth(*values, depth + 1);
  }
  if (format.type.id == TypeId::Nested) {
    auto nested = std::make_shared<NestedType>();
    nested->kind = kind_of(format.layout);
    nested->format = field.format;
    nested->metadata = spelling_of_field(field).metadata;
    const ArrowSchema& parent = nested->kind == Kind::Map ? *field.children[0] : field;
    for (const ArrowSchema* child : children_of(parent)) {
      nested->children.push_back({std::string(name_of(*child)), type_at_depth(*child, depth + 1)});
      nested->child_spellings.push_back(spelling_of_field(*child));
    }
    format.type.nested = std::move(nested);
  }
  return format.type;
}

bool bind_child(const ArrowSchema& parent, size_t index, const Type& type, FieldLayout& layout) {
  std::optional<FieldLayout> child = bind_field(*parent.children[index], type);
  if (child) {
    child->index = index;
    layout.children.push_back(std::move(*child));
  }
  return child.has_value();
}

bool bind_children(const ArrowSchema& parent, const NestedType& declared, FieldLayout& layout) {
  std::vector<std::string_view> names;
  for (const ArrowSchema* child : children_of(parent)) {
    names.push_back(name_of(*child));
  }
  const std::optional<std::vector<size_t>> places = match_children(declared, names);
  for (size_t i = 0; places && i < places->size(); ++i) {
    if (!bind_child(parent, (*places)[i], declared.children[i].type, layout)) {
      return false;
    }
  }
  return places.has_value();
}

bool bind_nested(const ArrowSchema& field, const NestedType& declared, FieldLayout& layout) {
  const bool format_matters = declared.kind == Kind::Other || declared.kind == Kind::Union ||
                              declared.format.starts_with("+w:");
  if (declared.kind != kind_of(layout.format.layout) ||
      (format_matters && declared.format != field.format)) {
    return false;
  }
  if (declared.kind == Kind::Map) {
    layout.children.push_back({.format = {.layout = Layout::Struct}, .arrow_children = 2});
    return bind_children(*field.children[0], declared, layout.children[0]);
  }
  return bind_children(field, declared, layout);
}

/// Some layouts hold a declared type that they would not be given by themselves.
bool bind_scalar(std::string_view format, const Type& declared, Format& found) {
  if ((declared.id == TypeId::TimestampNs && found.layout == Layout::Nanos) ||
      (declared.id == TypeId::Time && format == "ttu")) {
    found = format_of(declared);
  }
  const auto is_text = [](const Type& type) {
    return type.id == TypeId::Varchar || type.id == TypeId::Json || type.id == TypeId::Inet;
  };
  return found.type == declared || (is_text(found.type) && is_text(declared));
}

bool bind_contents(const ArrowSchema& field, const Type& declared, FieldLayout& layout) {
  switch (layout.format.layout) {
    case Layout::Null:
      return true;
    case Layout::Dictionary:
      if (std::optional<FieldLayout> values = bind_field(*field.dictionary, declared)) {
        layout.children.push_back(std::move(*values));
      }
      return !layout.children.empty();
    case Layout::RunEnds: {
      const Type ends = format_of_field(*field.children[0]).type;
      return ends.is_integer() && bind_child(field, 0, ends, layout) &&
             bind_child(field, 1, declared, layout);
    }
    default:
      if (declared.nested && layout.format.type.id == TypeId::Nested) {
        return bind_nested(field, *declared.nested, layout);
      }
      return bind_scalar(field.format, declared, layout.format);
  }
}

bool has_right_buffers(const Format& format, const ArrowArray& array) {
  const auto count = static_cast<int64_t>(buffer_count(format.layout));
  if (format.layout == Layout::Null) {
    return true;  // Some producers give it one unused buffer.
  }
  if (format.layout == Layout::Views ? array.n_buffers < count : array.n_buffers != count) {
    return false;
  }
  const bool holds_nothing =
      array.length == 0 || (format.layout == Layout::Opaque && format.size == 0);
  return count < 2 || holds_nothing || array.buffers[1] != nullptr;
}

}  // namespace

Type type_of(const ArrowSchema& field) {
  return type_at_depth(field, 0);
}

std::optional<FieldLayout> bind_field(const ArrowSchema& field, const Type& declared) {
  FieldLayout layout{.format = format_of_field(field),
                     .type = declared,
                     .arrow_children = static_cast<size_t>(field.n_children)};
  if (!bind_contents(field, declared, layout)) {
    return std::nullopt;
  }
  return layout;
}

void check_array(const FieldLayout& layout, const ArrowArray* array) {
  const bool is_dictionary = layout.format.layout == Layout::Dictionary;
  if (array == nullptr || array->length < 0 || array->offset < 0 ||
      std::cmp_not_equal(array->n_children, layout.arrow_children) ||
      (array->dictionary != nullptr) != is_dictionary ||
      !has_right_buffers(layout.format, *array)) {
    throw Error(ErrorKind::Input, "the array does not have the layout that its schema says");
  }
  for (const FieldLayout& child : layout.children) {
    check_array(child, is_dictionary ? array->dictionary : array->children[child.index]);
  }
}

}  // namespace tenon::arrow_c
