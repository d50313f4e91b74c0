#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "common/arrow/export_column.h"
#include "common/error.h"
#include "common/names.h"
#include "common/nested_encoding.h"

namespace tenon::arrow_c {
namespace {

[[noreturn]] void fail_null(std::string_view field) {
  throw Error(ErrorKind::Input,
              fmt::format("its field \"{}\" holds a NULL, but is not nullable in the column's type",
                          printable(field)),
              {}, kSpellingHint);
}

/// Takes encoded values apart into one column for each child.
class ChildColumns {
 public:
  explicit ChildColumns(const NestedType& type) : type_(type) {
    for (size_t i = 0; i < type.children.size(); ++i) {
      builders_.emplace_back(type.children[i].type.storage());
      spellings_.push_back(child_spelling(type, i));
    }
  }

  size_t count() const { return builders_.size(); }
  size_t rows_of(size_t child) const { return builders_[child].size(); }

  /// Item `index` of `items`, of which a NULL parent has none.
  void append(size_t child, const NestedView& items, size_t index) {
    if (index >= items.size()) {
      append_filler(child);
      return;
    }
    const std::optional<Datum> item = items[index];
    if (!item && !may_be_null(child)) {
      fail_null(type_.children[child].name);
    }
    builders_[child].append_datum(item);
  }

  /// For a slot that no row refers to. A child that may not be NULL needs a value even there.
  void append_filler(size_t child) {
    builders_[child].append_datum(may_be_null(child) ? std::nullopt : std::optional(Datum{}));
  }

  void append_null(size_t child) { builders_[child].append_null(); }

  void export_to(ExportedArray& parent) {
    Siblings& arrays = parent.add_children(count());
    for (size_t i = 0; i < count(); ++i) {
      const size_t rows = rows_of(i);
      const Type& type = type_.children[i].type;
      const Format format = type.id == TypeId::Time || type.id == TypeId::TimestampNs
                                ? format_of(type)
                                : parse_format(spellings_[i].format, spellings_[i].metadata);
      export_column(type, format, builders_[i].finish(), rows, arrays[i]);
    }
  }

 private:
  bool may_be_null(size_t child) const {
    return spellings_[child].nullable || spellings_[child].format == "n";
  }

  const NestedType& type_;
  std::vector<ColumnBuilder> builders_;
  std::vector<ArrowSpelling> spellings_;
};

NestedView items_at(const NestedType& type, const Column& column, size_t row) {
  return {type, column.is_null(row) ? std::string_view() : column.bytes_at(row)};
}

/// A STRUCT or a list of fixed size: every row has the same number of items.
void split_evenly(const NestedType& type, size_t items_per_row, const Column& column, size_t rows,
                  ChildColumns& children) {
  for (size_t row = 0; row < rows; ++row) {
    const NestedView items = items_at(type, column, row);
    for (size_t i = 0; i < items_per_row; ++i) {
      children.append(i % children.count(), items, i);
    }
  }
}

template <typename Offset>
void split_lists(const NestedType& type, Layout layout, const Column& column, size_t rows,
                 ChildColumns& children, ExportedArray& out) {
  auto* offsets = out.allocate<Offset>(1, rows + 1);
  offsets[0] = 0;
  for (size_t row = 0; row < rows; ++row) {
    const NestedView items = items_at(type, column, row);
    for (size_t i = 0; i < items.size(); i += children.count()) {
      for (size_t child = 0; child < children.count(); ++child) {
        children.append(child, items, i + child);
      }
    }
    offsets[row + 1] = static_cast<Offset>(children.rows_of(0));
  }
  if (layout == Layout::ListView) {
    std::transform(offsets + 1, offsets + 1 + rows, offsets, out.allocate<Offset>(2, rows),
                   std::minus());
  }
}

/// A union has no validity of its own: NULL is a NULL of its first member.
void split_unions(const NestedType& type, const Format& format, const Column& column, size_t rows,
                  ChildColumns& children, ExportedArray& out) {
  const bool is_dense = format.layout == Layout::DenseUnion;
  auto* codes = out.allocate<int8_t>(0, rows);
  int32_t* offsets = is_dense ? out.allocate<int32_t>(1, rows) : nullptr;
  for (size_t row = 0; row < rows; ++row) {
    const NestedView items = items_at(type, column, row);
    const size_t member = std::clamp<size_t>(items.size(), 1, children.count()) - 1;
    codes[row] = format.codes[member];
    if (is_dense) {
      offsets[row] = static_cast<int32_t>(children.rows_of(member));
    }
    if (items.size() == 0) {
      children.append_null(member);
    } else {
      children.append(member, items, member);
    }
    for (size_t child = 0; !is_dense && child < children.count(); ++child) {
      if (child != member) {
        children.append_filler(child);
      }
    }
  }
}

}  // namespace

void export_children(const NestedType& type, const Format& format, const Column& column,
                     size_t rows, ExportedArray& out) {
  ChildColumns children(type);
  if (format.layout == Layout::Struct) {
    split_evenly(type, children.count(), column, rows, children);
  } else if (format.layout == Layout::FixedList) {
    split_evenly(type, format.size, column, rows, children);
  } else if (type.kind == NestedType::Kind::Union) {
    split_unions(type, format, column, children.count() > 0 ? rows : 0, children, out);
  } else if (format.size == sizeof(int32_t)) {
    split_lists<int32_t>(type, format.layout, column, rows, children, out);
  } else {
    split_lists<int64_t>(type, format.layout, column, rows, children, out);
  }
  if (format.layout != Layout::Map) {
    children.export_to(out);
    return;
  }
  ExportedArray& entries = out.add_children(1)[0];
  entries.array.length = static_cast<int64_t>(children.rows_of(0));
  entries.array.n_buffers = 1;
  children.export_to(entries);
}

}  // namespace tenon::arrow_c
