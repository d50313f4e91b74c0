#include "connectors/formats/parquet/held_group.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "common/text_pool.h"

namespace tenon::io {
namespace {

bool has_same_entries(const TextPool& one, const TextPool& other) {
  const auto offsets = [](const TextPool& pool) {
    return std::span(pool.entries.offsets, pool.count + 1);
  };
  const auto text = [](const TextPool& pool) {
    return std::string_view(pool.entries.values, pool.entries.offsets[pool.count]);
  };
  return &one == &other ||
         (std::ranges::equal(offsets(one), offsets(other)) && text(one) == text(other));
}

/// Strings that came without codes may all differ, and would make a large dictionary.
bool is_mostly_coded(std::span<const Batch> batches, size_t column) {
  constexpr size_t kCodedForEachPlain = 7;
  size_t coded = 0;
  size_t plain = 0;
  for (const Batch& batch : batches) {
    (batch.columns[column].pool != nullptr ? coded : plain) += batch.rows;
  }
  return coded > kCodedForEachPlain * plain;
}

/// Turns the codes of many dictionaries into those of one. Each entry is hashed when it is first
/// used.
class Recoder {
 public:
  /// The column's pool must outlive it.
  Column recode(const Column& column, size_t rows) {
    if (source_ == nullptr || !has_same_entries(*source_, *column.pool)) {
      source_ = column.pool.get();
      new_codes_.assign(source_->count, kUnused);
    }
    ColumnBuilder builder(Storage::Int32);
    auto* const codes = reinterpret_cast<int32_t*>(builder.extend(rows));
    for (size_t row = 0; row < rows; ++row) {
      codes[row] = column.is_null(row) ? 0 : code_for(column.at<int32_t>(row));
    }
    if (column.valid != nullptr) {
      std::copy_n(column.valid, rows, builder.validity_of_last(rows));
    }
    return builder.finish();
  }

  std::shared_ptr<const TextPool> finish() {
    return make_dictionary(entries_.finish(), known_.size());
  }

 private:
  static constexpr int32_t kUnused = -1;

  int32_t code_for(int32_t old) {
    if (new_codes_[old] == kUnused) [[unlikely]] {
      const auto [entry, is_new] =
          known_.try_emplace(source_->entries.bytes_at(old), known_.size());
      if (is_new) {
        entries_.append_bytes(entry->first);
      }
      new_codes_[old] = entry->second;
    }
    return new_codes_[old];
  }

  const TextPool* source_ = nullptr;
  std::vector<int32_t> new_codes_;
  std::unordered_map<std::string_view, int32_t> known_;
  ColumnBuilder entries_{Storage::Bytes};
};

}  // namespace

void HeldGroup::add(Batch batch, size_t bytes) {
  memory_.resize(memory_.bytes() + bytes);
  batches_.push_back(std::move(batch));
}

void HeldGroup::unite(size_t index) {
  if (!is_mostly_coded(batches_, index)) {
    for (Batch& batch : batches_) {
      batch.columns[index] = with_offsets(batch.columns[index], batch.rows);
    }
    return;
  }
  Recoder recoder;
  std::vector<Column> sources;
  for (Batch& batch : batches_) {
    Column& column = batch.columns[index];
    sources.push_back(with_dictionary(column, batch.rows));
    column = recoder.recode(sources.back(), batch.rows);
  }
  const std::shared_ptr<const TextPool> pool = recoder.finish();
  for (Batch& batch : batches_) {
    batch.columns[index].pool = pool;
  }
}

std::vector<Batch> HeldGroup::take() {
  for (size_t column = 0; !empty() && column < batches_.front().columns.size(); ++column) {
    unite(column);
  }
  memory_.resize(0);
  return std::exchange(batches_, {});
}

}  // namespace tenon::io
