#include "runtime/stream/side_state.h"

#include <algorithm>
#include <deque>

#include "runtime/stream/packer.h"

namespace tenon::runtime {
namespace {

/// What a row of a block is. The first four are changes that wait for the watermark, as Ops.
enum class RowKind : uint8_t { Stored = 4, Marked = 5, HalfUpdate = 6, Unstored = 7, Deleted = 8 };

/// In place of the count of stored rows, it says that a StoredSide follows.
constexpr uint64_t kInStore = UINT64_MAX;

/// A block is cut at kFrame rows, or once its strings pass this.
constexpr size_t kBlockBytes = size_t{4} << 20;

struct Block {
  std::vector<RowKind> kinds;
  /// When a stored row's key was last touched, or when a change happened.
  std::vector<int64_t> times;
  Batch batch;
};

void write_column(CheckpointWriter& writer, const Column& column, size_t rows) {
  writer.number<uint8_t>(size_of(column.storage));
  if (column.valid == nullptr) {
    writer.bytes(std::vector<uint8_t>(rows, 1).data(), rows);
  } else {
    writer.bytes(column.valid, rows);
  }
  if (column.storage != Storage::Bytes) {
    writer.bytes(column.values, rows * size_of(column.storage));
    return;
  }
  for (size_t row = 0; row < rows; ++row) {
    writer.text(column.bytes_at(row));
  }
}

Column read_column(CheckpointReader& reader, Storage storage, size_t rows) {
  if (reader.number<uint8_t>() != size_of(storage)) {
    throw damaged_checkpoint("a column has the wrong width");
  }
  std::vector<uint8_t> valid(rows);
  reader.bytes(valid.data(), rows);
  ColumnBuilder builder(storage);
  if (storage == Storage::Bytes) {
    for (size_t row = 0; row < rows; ++row) {
      builder.append_bytes(reader.text());
    }
  } else {
    reader.bytes(builder.extend(rows), rows * size_of(storage));
  }
  std::ranges::transform(valid, builder.validity_of_last(rows),
                         [](uint8_t byte) { return byte == 0 ? 0 : 1; });
  return builder.finish();
}

void skip_column(CheckpointReader& reader, size_t rows) {
  const size_t width = reader.number<uint8_t>();
  std::vector<char> ignored(rows * (1 + width));
  reader.bytes(ignored.data(), ignored.size());
  for (size_t row = 0; width == 0 && row < rows; ++row) {
    reader.text();
  }
}

/// Gathers rows of one store into blocks.
class BlockWriter {
 public:
  BlockWriter(CheckpointWriter& writer, const RowStore& rows, const SideCode& code, size_t columns)
      : writer_(writer), rows_(rows), code_(code), columns_(columns) {}

  void add(uint32_t row, RowKind kind, int64_t time) {
    ids_.push_back(row);
    block_.kinds.push_back(kind);
    block_.times.push_back(time);
    for (const uint32_t offset : code_.layout.strings) {
      string_bytes_ += string_in(rows_.at(row) + offset).size();
    }
    if (ids_.size() == kFrame || string_bytes_ > kBlockBytes) {
      flush();
    }
  }

  void flush() {
    if (ids_.empty()) {
      return;
    }
    const Batch batch = unpack(rows_, code_, columns_, ids_);
    writer_.number<uint32_t>(ids_.size());
    writer_.bytes(block_.kinds.data(), ids_.size());
    writer_.bytes(block_.times.data(), ids_.size() * sizeof(int64_t));
    for (const size_t column : code_.pipeline.columns) {
      write_column(writer_, batch.columns[column], ids_.size());
    }
    ids_.clear();
    block_ = {};
    string_bytes_ = 0;
  }

 private:
  CheckpointWriter& writer_;
  const RowStore& rows_;
  const SideCode& code_;
  size_t columns_;
  std::vector<uint32_t> ids_;
  Block block_;
  size_t string_bytes_ = 0;
};

std::optional<Block> read_block(CheckpointReader& reader, const Schema& schema,
                                const ColumnPlaces& places) {
  const auto rows = reader.number<uint32_t>();
  if (rows == 0) {
    return std::nullopt;
  }
  if (rows > kFrame) {
    throw damaged_checkpoint("a block has too many rows");
  }
  Block block{std::vector<RowKind>(rows),
              std::vector<int64_t>(rows),
              {rows, std::vector<Column>(schema.size())}};
  reader.bytes(block.kinds.data(), rows);
  reader.bytes(block.times.data(), rows * sizeof(int64_t));
  for (const std::optional<size_t> place : places) {
    if (place) {
      block.batch.columns[*place] = read_column(reader, schema[*place].type.storage(), rows);
    } else {
      skip_column(reader, rows);
    }
  }
  return block;
}

bool takes_retractions(const StreamSide& side) {
  return side.keyed() != nullptr && !side.port().port.gives_output();
}

bool is_stored(RowKind kind) {
  return kind == RowKind::Stored || kind == RowKind::Marked;
}

void restore_row(StreamSide& side, const PackedRow& change, RowKind kind, int64_t time) {
  if (is_stored(kind) && side.expiry() != nullptr) {
    side.expiry()->store(change, kind == RowKind::Marked);
  } else if (is_stored(kind)) {
    side.table().set_now(time);
    const uint32_t row = side.table().add(change);
    if (row != 0 && kind == RowKind::Marked) {
      side.table().mark(row);
    }
  } else if (kind == RowKind::Unstored || kind == RowKind::Deleted) {
    if (SpareRows* spares = side.spares()) {
      spares->keep(change.bytes,
                   kind == RowKind::Deleted ? SpareRows::Kind::Deleted : SpareRows::Kind::Unstored);
    }
  } else if (takes_retractions(side) && kind <= RowKind::HalfUpdate) {
    const bool is_half = kind == RowKind::HalfUpdate;
    side.hold(change, is_half ? Op::UpdateBefore : static_cast<Op>(kind), time, is_half);
  } else {
    throw damaged_checkpoint("a row is of a kind that its side cannot hold");
  }
}

void restore_block(StreamSide& side, const Block& block, Packer& packer) {
  for (size_t begin = 0; begin < block.batch.rows; begin += packer.size()) {
    packer.clear();
    if (packer.add(block.batch, begin, block.batch.rows - begin, kBlockBytes)) {
      throw damaged_checkpoint("a stored row traps");
    }
    StreamSide::Growth growth{packer.size(), packer.size()};
    for (uint32_t index = 0; index < packer.size(); ++index) {
      growth.string_bytes += side.table().rows().loose_bytes_of(packer.row(index));
      // A stored row with a NULL key can match nothing, but its retraction must still find it.
      if (is_stored(block.kinds[begin + index]) && takes_retractions(side)) {
        packer.flags(index) &= ~kNullKey;
      }
    }
    side.make_room(growth);
    const std::span<const PackedRow> changes = packer.changes_for(side.table());
    for (size_t index = 0, ready = 0; index < changes.size(); ++index) {
      if (index == ready) {
        ready += side.prepare_for(changes.subspan(index));
      }
      restore_row(side, changes[index], block.kinds[begin + index], block.times[begin + index]);
    }
  }
}

void restore_entries(const StoredSide& stored, Store& store, StreamSide& side,
                     const ColumnPlaces& places) {
  const auto packer = std::make_unique<Packer>(side.table().code());
  int64_t touched = 0;
  const Schema& schema = side.port().port.columns;
  stored.read_rows(store, schema, places, [&](Batch batch, std::span<const RowFacts> rows) {
    Block block{.batch = std::move(batch)};
    for (const RowFacts& row : rows) {
      touched = row.touched.value_or(touched);
      block.kinds.push_back(row.is_marked ? RowKind::Marked : RowKind::Stored);
      block.times.push_back(touched);
    }
    restore_block(side, block, *packer);
  });
}

/// One side that the entries suit goes on with them. They are added to the others as blocks are.
void restore_from_store(const StoredSide& stored, Store& store, std::span<StreamSide* const> heirs,
                        const ColumnPlaces& places) {
  const auto owner =
      std::ranges::find_if(heirs, [&](const StreamSide* side) { return stored.suits(*side); });
  for (auto heir = heirs.begin(); heir != heirs.end(); ++heir) {
    if (heir != owner) {
      restore_entries(stored, store, **heir, places);
    }
  }
  owner != heirs.end() ? stored.resume(store, **owner) : erase_space(store, stored.space);
}

/// All that follows the count of a side's stored rows, or its StoredSide.
void restore_blocks(CheckpointReader& reader, std::span<StreamSide* const> heirs,
                    const ColumnPlaces& places) {
  const Schema schema = heirs.empty() ? Schema() : heirs[0]->port().port.columns;
  std::deque<Packer> packers;
  for (const StreamSide* const side : heirs) {
    packers.emplace_back(side->table().code());
  }
  while (const std::optional<Block> block = read_block(reader, schema, places)) {
    for (size_t heir = 0; heir < heirs.size(); ++heir) {
      restore_block(*heirs[heir], *block, packers[heir]);
    }
  }

  TableCounters counters;
  counters.null_keys_skipped = reader.number<uint64_t>();
  counters.unmatched_retractions = reader.number<uint64_t>();
  counters.ttl_evictions = reader.number<uint64_t>();
  counters.unavailable_values = reader.version() >= 2 ? reader.number<uint64_t>() : 0;
  for (const StreamSide* const side : heirs) {
    side->table().counters = counters;
  }
}

void save_stored_rows(CheckpointWriter& writer, const ChangingTable& table, size_t columns) {
  writer.number<uint64_t>(table.rows().size());
  BlockWriter stored(writer, table.rows(), table.code(), columns);
  table.visit_rows([&](uint32_t row, int64_t touched) {
    stored.add(row, (table.rows().flags(row) & kMarked) != 0 ? RowKind::Marked : RowKind::Stored,
               touched);
  });
  stored.flush();
}

}  // namespace

void save_side(CheckpointWriter& writer, const StreamSide& side, std::optional<uint64_t> snapshot) {
  const Schema& columns = side.port().port.columns;
  const ChangingTable& table = side.table();
  const SideCode& code = table.code();
  writer.number<uint32_t>(code.pipeline.columns.size());
  for (const size_t column : code.pipeline.columns) {
    writer.number<uint32_t>(column);
  }
  if (snapshot) {
    writer.number(kInStore);
    StoredSide::of(side, *snapshot).write(writer);
  } else {
    save_stored_rows(writer, table, columns.size());
  }

  BlockWriter held(writer, side.held_rows(), code, columns.size());
  for (const StreamSide::Held& change : side.waiting()) {
    held.add(change.row, static_cast<RowKind>(change.op), change.time);
  }
  if (const auto& half = side.half_update()) {
    held.add(half->row, RowKind::HalfUpdate, half->time);
  }
  held.flush();
  if (const SpareRows* spares = side.spares()) {
    spares->visit([&](const RowStore& rows, SpareRows::Kind kind, std::span<const uint32_t> ids) {
      BlockWriter spare(writer, rows, code, columns.size());
      for (const uint32_t row : ids) {
        spare.add(row, kind == SpareRows::Kind::Deleted ? RowKind::Deleted : RowKind::Unstored, 0);
      }
      spare.flush();
    });
  }
  writer.number<uint32_t>(0);

  writer.number(table.counters.null_keys_skipped);
  writer.number(table.counters.unmatched_retractions);
  writer.number(table.counters.ttl_evictions);
  writer.number(table.counters.unavailable_values);
}

std::vector<size_t> read_saved_columns(CheckpointReader& reader) {
  std::vector<size_t> columns;
  for (auto count = reader.number<uint32_t>(); count > 0; --count) {
    const size_t column = reader.number<uint32_t>();
    if (!columns.empty() && column <= columns.back()) {
      throw damaged_checkpoint("the columns of a side are out of order");
    }
    columns.push_back(column);
  }
  return columns;
}

void restore_side(CheckpointReader& reader, std::span<StreamSide* const> heirs,
                  const ColumnPlaces& places, SnapshotReader& snapshot) {
  const auto stored_rows = reader.number<uint64_t>();
  for (StreamSide* const side : heirs) {
    const auto is_saved = [&](size_t column) {
      return std::ranges::contains(places, std::optional(column));
    };
    const size_t columns = side->port().port.columns.size();
    if (std::ranges::any_of(places, [&](auto place) { return place >= columns; }) ||
        !std::ranges::all_of(side->table().code().pipeline.columns, is_saved)) {
      throw damaged_checkpoint("a side has other columns than the query reads");
    }
    if (stored_rows != kInStore && side->cache() == nullptr) {
      side->table().expect(std::min<uint64_t>(stored_rows, kSlotTaken));
    }
  }
  if (stored_rows == kInStore) {
    const StoredSide stored = StoredSide::read(reader, places.size());
    restore_from_store(stored, snapshot.open(stored.snapshot), heirs, places);
  }
  restore_blocks(reader, heirs, places);
}

uint64_t skip_side(CheckpointReader& reader, size_t columns) {
  auto rows = reader.number<uint64_t>();
  rows = rows == kInStore ? StoredSide::read(reader, columns).rows : rows;
  restore_blocks(reader, {}, ColumnPlaces(columns));
  return rows;
}

}  // namespace tenon::runtime
