#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "common/error.h"
#include "runtime/abi/code.h"
#include "runtime/table/pager.h"
#include "runtime/table/row_store.h"

namespace tenon::runtime {

/// A table of this size stays in the second-level cache.
inline constexpr size_t kCachedBytes = size_t{512} << 10;

/// The hint of every error about too many matches.
inline constexpr const char* kCureForFanOut =
    "to keep one row for each key, write DISTINCT ON (key) ... ORDER BY, QUALIFY row_number() OVER "
    "(...) = 1, or LATERAL (... ORDER BY ... LIMIT 1)";

struct VersionOrder;

struct TableCounters {
  uint64_t rows_read = 0;
  uint64_t null_keys_skipped = 0;
  uint64_t unmatched_retractions = 0;
  uint64_t ttl_evictions = 0;
  uint64_t unavailable_values = 0;
  uint64_t build_nanos = 0;
};

/// The rows of a build side, and the way to them.
class Table {
 public:
  Table(std::shared_ptr<const SideCode> code, const Account& account)
      : code_(std::move(code)), rows_(code_->layout, account) {
    view_.stride = code_->layout.stride;
  }
  virtual ~Table() = default;

  const SideCode& code() const { return *code_; }
  const RowStore& rows() const { return rows_; }
  Access access() const { return access_; }
  const TableView& view() const { return view_; }

  /// Null unless the side is on disk.
  Pager* pager() const { return pager_.get(); }

  /// The rows that a probe can meet, and their distinct keys.
  virtual size_t row_count() const = 0;
  virtual size_t key_count() const = 0;
  virtual size_t bytes() const = 0;
  /// For ASOF, if all its rows are in time order.
  virtual const VersionOrder* version_order() const { return nullptr; }
  /// The least and the greatest key, if it never changes, the key is one integer and there is a
  /// row.
  virtual std::optional<std::pair<int64_t, int64_t>> key_range() const { return std::nullopt; }
  /// The layout, for a person.
  std::string describe() const;

  /// Takes note of Call::common_flags.
  void note_flags(uint64_t common) { common_flags_ &= common; }
  uint64_t common_flags() const { return common_flags_; }
  /// Whether the field is NULL in some row other than the miss row. May err to true.
  bool may_hold_null(const RowField& field) const {
    return field.valid_bit >= 64 || ((common_flags_ >> field.valid_bit) & 1) == 0;
  }

  std::vector<Value> key_of(const char* row) const;
  /// Of a table that has a primary key or `max_fan_out`, and the error for `count` rows with the
  /// key of `row`.
  uint64_t most_rows_for_key() const {
    return code_->keys_are_unique ? 1 : *code_->max_rows_for_key;
  }
  Error too_many_rows(const char* row, std::string_view count) const;

  TableCounters counters;
  /// What a cache had to do with it, for a person; or else empty.
  std::string cache_note;

 protected:
  std::shared_ptr<const SideCode> code_;
  RowStore rows_;
  Access access_;
  TableView view_;
  std::unique_ptr<Pager> pager_;

 private:
  uint64_t common_flags_ = ~uint64_t{0};
};

/// Keys and their values as `a = 1, b = 'x'`.
std::string describe_key(const std::vector<std::string>& names, const std::vector<Value>& values);

}  // namespace tenon::runtime
