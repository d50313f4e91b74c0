#include "common/arrow/import.h"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "common/arrow/bits.h"
#include "common/arrow/field_layout.h"
#include "common/arrow/import_column.h"
#include "common/arrow/widening.h"
#include "common/error.h"
#include "common/limits.h"
#include "common/names.h"

namespace tenon::arrow_c {
namespace {

std::span<ArrowSchema* const> fields_of(const ArrowSchema& schema) {
  if (schema.release == nullptr) {
    throw Error(ErrorKind::Input, "the Arrow schema was already released");
  }
  if (schema.format == nullptr || std::string_view(schema.format) != "+s" ||
      schema.n_children < 0) {
    throw Error(ErrorKind::Input, "the Arrow data is a single column, not a table of columns");
  }
  if (std::cmp_greater(schema.n_children, limits::kColumns)) {
    throw Error(ErrorKind::Limit, fmt::format("the Arrow data has {} columns, and the limit is {}",
                                              schema.n_children, limits::kColumns));
  }
  return {schema.children, static_cast<size_t>(schema.n_children)};
}

std::vector<std::string> column_names(std::span<ArrowSchema* const> fields) {
  std::vector<std::string> names;
  for (const ArrowSchema* field : fields) {
    names.emplace_back(name_of(*field));
  }
  return distinct_names(names);
}

std::string column_label(std::string_view column, std::string_view relation) {
  const std::string label = fmt::format("column \"{}\"", printable(column));
  return relation.empty() ? label : fmt::format("{} of \"{}\"", label, printable(relation));
}

/// Runs `action`, and puts the column's name into any Error that it throws.
template <typename Action>
auto for_column(std::string_view column, std::string_view relation, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.kind(),
                fmt::format("{}: {}", column_label(column, relation), error.message()), {},
                error.hint());
  }
}

/// Passes on, piece by piece, all that decides how a field is read, until `take` gives false.
template <typename Take>
bool walk_signature(const ArrowSchema& field, size_t depth, const Take& take) {
  if (field.format == nullptr || depth > 2 * (limits::kNesting + 1)) {
    return false;
  }
  const int64_t shape = (field.n_children * 2) + (field.dictionary != nullptr ? 1 : 0);
  if (!take(field.format) || !take(name_of(field)) ||
      !take({reinterpret_cast<const char*>(&shape), sizeof shape}) ||
      (field.metadata != nullptr && !take(extension_name(metadata_bytes(field.metadata))))) {
    return false;
  }
  for (int64_t i = 0; i < field.n_children; ++i) {
    if (!walk_signature(*field.children[i], depth + 1, take)) {
      return false;
    }
  }
  return field.dictionary == nullptr || walk_signature(*field.dictionary, depth + 1, take);
}

/// `usual` is where the column stands if the order is the declared one.
size_t find_column(const std::vector<std::string>& names, const std::string& name, size_t usual) {
  if (usual < names.size() && same_name(names[usual], name)) {
    return usual;
  }
  const auto is_named = [&](const std::string& other) { return same_name(other, name); };
  return std::ranges::find_if(names, is_named) - names.begin();
}

}  // namespace

Schema import_schema(const ArrowSchema& schema) {
  const auto fields = fields_of(schema);
  Schema columns;
  for (std::string& name : column_names(fields)) {
    Type type = for_column(name, "", [&] { return type_of(*fields[columns.size()]); });
    columns.push_back({std::move(name), std::move(type)});
  }
  return columns;
}

Importer::Importer(const ArrowSchema& schema, const Schema& declared, std::string relation,
                   const std::vector<bool>& wanted)
    : relation_(std::move(relation)), declared_(declared) {
  const auto fields = fields_of(schema);
  const std::vector<std::string> names = column_names(fields);
  arrow_columns_ = fields.size();
  for (size_t i = 0; i < declared.size(); ++i) {
    const Field& column = declared[i];
    const size_t index = find_column(names, column.name, i);
    if (index == names.size()) {
      throw Error(ErrorKind::Input,
                  column_label(column.name, relation_) + " is missing from the data", {},
                  suggest_name(column.name, names));
    }
    const Type found = for_column(column.name, relation_, [&] { return type_of(*fields[index]); });
    std::optional<FieldLayout> layout = bind_field(*fields[index], column.type);
    if (!layout && widens(found, column.type)) {
      layout = bind_field(*fields[index], found);
    }
    if (!layout) {
      throw Error(ErrorKind::Input, fmt::format("{} is declared {}, but the data has {}",
                                                column_label(column.name, relation_),
                                                column.type.name(), found.name()));
    }
    layout->index = index;
    const bool is_wanted = wanted.empty() || wanted[i];
    layouts_.push_back(is_wanted ? std::make_unique<FieldLayout>(std::move(*layout)) : nullptr);
  }
  walk_signature(schema, 0, [this](std::string_view piece) {
    signature_.append(piece).push_back('\0');
    return true;
  });
}

Importer::Importer(Importer&&) noexcept = default;
Importer& Importer::operator=(Importer&&) noexcept = default;
Importer::~Importer() = default;

bool Importer::matches(const ArrowSchema& schema) const {
  std::string_view rest = signature_;
  const auto take = [&rest](std::string_view piece) {
    if (rest.size() <= piece.size() || !rest.starts_with(piece) || rest[piece.size()] != '\0') {
      return false;
    }
    rest.remove_prefix(piece.size() + 1);
    return true;
  };
  return schema.release != nullptr && walk_signature(schema, 0, take) && rest.empty();
}

void Importer::check_shape(const ArrowArray& array) const {
  if (array.release == nullptr) {
    throw Error(ErrorKind::Input, fmt::format("a batch of \"{}\" was already released", relation_));
  }
  if (std::cmp_not_equal(array.n_children, arrow_columns_) || array.length < 0 ||
      array.offset < 0) {
    throw Error(ErrorKind::Input,
                fmt::format("a batch of \"{}\" has {} columns and {} rows, but its schema has {} "
                            "columns",
                            relation_, array.n_children, array.length, arrow_columns_));
  }
}

Batch Importer::import(const SharedArray& array, size_t begin, size_t count) const {
  check_shape(*array);
  const auto length = static_cast<size_t>(array->length);
  Batch batch{.rows = std::min(count, length - std::min(begin, length))};
  const size_t first = array->offset + begin;
  if (array->null_count != 0 && array->n_buffers > 0 && array->buffers[0] != nullptr &&
      !all_bits_set(array->buffers[0], first, batch.rows)) {
    throw Error(ErrorKind::Input,
                fmt::format("a batch of \"{}\" has a row that is itself NULL", relation_));
  }
  batch.columns.resize(layouts_.size());
  for (size_t i = 0; i < layouts_.size(); ++i) {
    if (!layouts_[i]) {
      continue;
    }
    for_column(declared_[i].name, relation_, [&] {
      const ArrowArray* child = array->children[layouts_[i]->index];
      check_array(*layouts_[i], child);
      if (batch.rows > 0 && std::cmp_less(child->length, first + batch.rows)) {
        throw Error(ErrorKind::Input, "the array is shorter than its batch");
      }
      const Type& found = layouts_[i]->type;
      const bool is_widened =
          found.id != declared_[i].type.id || (!found.nested && found != declared_[i].type);
      const bool is_carried = i < carried_.size() && carried_[i] && !is_widened;
      batch.columns[i] = import_column(*layouts_[i], *child, array, first, batch.rows, is_carried);
      if (is_widened) {
        batch.columns[i] = widened(batch.columns[i], batch.rows, found, declared_[i].type);
      }
    });
  }
  return batch;
}

}  // namespace tenon::arrow_c
