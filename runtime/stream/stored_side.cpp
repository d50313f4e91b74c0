#include "runtime/stream/stored_side.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tenon::runtime {
namespace {

constexpr size_t kBytesAtOnce = size_t{4} << 20;

std::string shape_of(const StreamSide& side) {
  const SideCode& code = side.table().code();
  const Journal& journal = *side.journal();
  const JournalSpec& spec = journal.spec();
  std::string shape;
  for (size_t field = 0; field < code.layout.fields.size(); ++field) {
    shape += fmt::format("{} {}\n", code.field_names[field], code.layout.fields[field].type.name());
  }
  const auto due_field = spec.due_time == nullptr ? -1 : spec.due_time - code.layout.fields.data();
  return shape + fmt::format("key={} owners={} numbered={} ttl={} due={} disk={}", code.key_fields,
                             journal.keeps_owners() ? *code.identity_fields : std::vector<size_t>(),
                             side.table().access().spread != Spread::Unique, spec.has_ttl,
                             due_field, spec.is_on_disk);
}

/// Calls `take` with all the rows of a space, a frame at a time.
void visit_frames(Store& store, uint32_t space, const std::function<void(const EntryList&)>& take) {
  EntryList entries;
  visit_entries(store, space, [&](std::string_view entry) {
    entries.add(entry);
    if (entries.size() == kFrame || entries.bytes() > kBytesAtOnce) {
      take(entries);
      entries.clear();
    }
  });
  take(entries);
}

void append_field(std::optional<std::string_view> bytes, size_t width, ColumnBuilder& column) {
  if (!bytes) {
    column.append_null();
  } else if (width == 0) {
    column.append_bytes(*bytes);
  } else {
    std::ranges::copy(*bytes, column.extend(1));
  }
}

}  // namespace

Store& SnapshotReader::open(uint64_t name) {
  if (store_ == nullptr) {
    throw Error(ErrorKind::Checkpoint,
                "the checkpoint keeps its rows in files beside it, which only `tenon run` reads");
  }
  if (!opened_) {
    store_->restore(name);
    opened_ = name;
  }
  if (opened_ != name) {
    throw damaged_checkpoint("its sides lie in different snapshots");
  }
  return *store_;
}

StoredSide StoredSide::of(const StreamSide& side, uint64_t snapshot) {
  const ChangingTable& table = side.table();
  StoredSide stored{
      .snapshot = snapshot,
      .space = side.journal()->space(),
      .shape = shape_of(side),
      .rows = table.row_count(),
      .keys = table.key_count(),
      .next_number = side.journal()->next_number(),
      .due_from = side.versioned() != nullptr ? side.versioned()->pruned_until() : INT64_MIN,
      .column_fields = {table.code().column_fields.begin(), table.code().column_fields.end()}};
  for (const RowField& field : table.code().layout.fields) {
    stored.widths.push_back(size_of(field.type.storage()));
  }
  return stored;
}

void StoredSide::write(CheckpointWriter& writer) const {
  writer.number(snapshot);
  writer.number(space);
  writer.text(shape);
  writer.number(rows);
  writer.number(keys);
  writer.number(next_number);
  writer.number(due_from);
  writer.text(std::string(widths.begin(), widths.end()));
  writer.bytes(column_fields.data(), column_fields.size() * sizeof(uint32_t));
}

StoredSide StoredSide::read(CheckpointReader& reader, size_t columns) {
  StoredSide stored{reader.number<uint64_t>(), reader.number<uint32_t>(), reader.text(),
                    reader.number<uint64_t>(), reader.number<uint64_t>(), reader.number<uint64_t>(),
                    reader.number<int64_t>()};
  const std::string widths = reader.text();
  stored.widths.assign(widths.begin(), widths.end());
  stored.column_fields.resize(columns);
  reader.bytes(stored.column_fields.data(), columns * sizeof(uint32_t));
  if (std::ranges::any_of(stored.column_fields,
                          [&](uint32_t field) { return field >= widths.size(); })) {
    throw damaged_checkpoint("a side names a field that its rows lack");
  }
  return stored;
}

bool StoredSide::suits(const StreamSide& side) const {
  return side.journal() != nullptr && shape == shape_of(side);
}

void StoredSide::resume(Store& store, StreamSide& side) const {
  Journal& journal = *side.journal();
  journal.use_space(space);
  journal.set_next_number(next_number);
  if (KeyCache* const cache = side.cache()) {
    side.table().away = {rows, keys};
    cache->look_from(due_from);
    return;
  }
  side.table().expect(std::min<uint64_t>(rows, kSlotTaken));
  visit_frames(store, space, [&](const EntryList& entries) { journal.install(entries); });
}

void StoredSide::read_rows(
    Store& store, const Schema& schema, const ColumnPlaces& places,
    const std::function<void(Batch, std::span<const RowFacts>)>& take) const {
  std::vector<size_t> columns;
  std::vector<uint32_t> their_fields;
  for (size_t index = 0; index < places.size(); ++index) {
    if (places[index]) {
      columns.push_back(*places[index]);
      their_fields.push_back(column_fields[index]);
    }
  }
  std::vector<ColumnBuilder> builders;
  builders.reserve(columns.size());
  for (const size_t column : columns) {
    if (size_of(schema[column].type.storage()) != widths[their_fields[builders.size()]]) {
      throw damaged_checkpoint("a column has the wrong width");
    }
    builders.emplace_back(schema[column].type.storage());
  }
  std::vector<std::optional<std::string_view>> fields(widths.size());
  visit_frames(store, space, [&](const EntryList& entries) {
    std::vector<RowFacts> facts(entries.size());
    for (size_t row = 0; row < entries.size(); ++row) {
      EntryReader entry(entries[row]);
      facts[row] = entry.facts();
      for (size_t field = 0; field < fields.size(); ++field) {
        fields[field] = entry.field(widths[field]);
      }
      for (size_t index = 0; index < columns.size(); ++index) {
        append_field(fields[their_fields[index]], widths[their_fields[index]], builders[index]);
      }
    }
    Batch batch{entries.size(), std::vector<Column>(schema.size())};
    for (size_t index = 0; index < columns.size(); ++index) {
      batch.columns[columns[index]] = builders[index].finish();
    }
    take(std::move(batch), facts);
  });
}

}  // namespace tenon::runtime
