#include "runtime/table/changing_table.h"

#include "runtime/abi/frame.h"
#include "runtime/table/keyed_table.h"
#include "runtime/table/versioned_table.h"

namespace tenon::runtime {
namespace {

void hash_and_prefetch(const KeyIndex& index, KeyKernels kernels, const char* packed,
                       uint32_t count, std::array<PackedRow, kFrame>& changes,
                       uint64_t PackedRow::* member) {
  std::array<uint64_t, kFrame> hashes;
  kernels.hash(packed, kInOrder.data(), count, hashes.data());
  for (uint32_t row = 0; row < count; ++row) {
    changes[row].*member = hashes[row];
    index.prefetch_bucket(hashes[row]);
  }
  for (uint32_t row = 0; row < count; ++row) {
    index.prefetch_row(hashes[row]);
  }
}

}  // namespace

ChangingTable::ChangingTable(std::shared_ptr<const SideCode> code, const Account& account)
    : Table(std::move(code), account), index_(rows_, code_->key) {
  access_.finder = code_->key_fields.empty() ? Finder::Keyless : Finder::Hash;
  rows_.expect_changes();
}

void ChangingTable::prepare(const char* packed, uint32_t count,
                            std::array<PackedRow, kFrame>& changes) const {
  for (uint32_t row = 0; row < count; ++row) {
    changes[row].bytes = packed + (size_t{row} * rows_.layout().stride);
  }
  hash_and_prefetch(index_, code_->key, packed, count, changes, &PackedRow::key_hash);
  if (identities_) {
    hash_and_prefetch(*identities_, code_->identity, packed, count, changes,
                      &PackedRow::identity_hash);
  }
}

PackedRow ChangingTable::prepare(const char* packed) const {
  return {packed, index_.hash_of(packed), identities_ ? identities_->hash_of(packed) : 0};
}

void ChangingTable::publish() {
  view_.rows = rows_.at(0);
  index_.show(view_);
  if (access_.finder == Finder::Keyless) {
    const uint32_t* slot = index_.find(rows_.at(0));
    view_.first_row = slot == nullptr ? 0 : index_.row_in(slot);
  }
}

void ChangingTable::expect(size_t rows) {
  if (access_.spread == Spread::Unique) {
    index_.reserve(rows);
  }
  if (identities_) {
    identities_->reserve(rows);
  }
}

void ChangingTable::make_room(size_t rows) {
  rows_.room_to_add(rows);
  if (observer_) {
    observer_->make_room(rows_.end() + rows);
  }
  index_.reserve(rows);
  if (identities_) {
    identities_->reserve(rows);
  }
}

size_t ChangingTable::loose_bytes_to_add(size_t rows) const {
  // A row may begin a key, with its list of versions, or enter a tree of times or ranges.
  constexpr size_t kMostLooseBytesOfRow = 128;
  const bool has_trees = code_->order || view_.timelines != nullptr || view_.live_ranges != nullptr;
  return rows_.loose_bytes_to_add(rows) + (has_trees ? rows * kMostLooseBytesOfRow : 0);
}

size_t ChangingTable::bytes() const {
  return rows_.bytes() + index_.bytes() + (identities_ ? identities_->bytes() : 0);
}

void ChangingTable::set_wait(std::optional<int64_t> from) {
  view_.waits = from.has_value();
  view_.wait_from = from.value_or(0);
}

void ChangingTable::mark(uint32_t row) {
  if (observer_ && (rows_.flags(row) & kMarked) == 0) {
    observer_->changing(row);
  }
  rows_.flags(row) |= kMarked;
}

bool ChangingTable::admit(const PackedRow& change) {
  counters.null_keys_skipped += (flags_of(change) & kNullKey) != 0 ? 1 : 0;
  return can_match(change);
}

std::shared_ptr<ChangingTable> make_changing_table(std::shared_ptr<const SideCode> code,
                                                   const Account& account) {
  std::shared_ptr<ChangingTable> table;
  if (code->order) {
    table = std::make_shared<VersionedTable>(std::move(code), account);
  } else {
    table = std::make_shared<KeyedTable>(std::move(code), account);
  }
  table->publish();
  return table;
}

}  // namespace tenon::runtime
