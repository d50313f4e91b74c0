#pragma once

#include <memory>
#include <optional>

#include "runtime/table/image.h"
#include "runtime/table/network_index.h"
#include "runtime/table/range_index.h"
#include "runtime/table/table.h"
#include "runtime/table/version_merge.h"

namespace tenon::runtime {

/// A FrozenTable that is probed where its image lies, in memory that other processes may share.
class MappedTable final : public Table {
 public:
  /// Writes the image of a FrozenTable.
  static void save(const Table& table, ImageWriter& image);

  /// `code` makes the same rows as that table's did, and `owner` keeps the image alive. It takes as
  /// much of the account as that table, or throws error[limit].
  MappedTable(std::shared_ptr<const SideCode> code, const Account& account, ImageReader& image,
              std::shared_ptr<const void> owner);

  size_t row_count() const override { return facts_.rows; }
  size_t key_count() const override { return facts_.keys; }
  size_t bytes() const override { return facts_.bytes; }
  const VersionOrder* version_order() const override { return order_ ? &*order_ : nullptr; }
  std::optional<std::pair<int64_t, int64_t>> key_range() const override;

 private:
  struct Facts {
    uint64_t rows = 0;
    uint64_t keys = 0;
    uint64_t bytes = 0;
    /// The first is the greater if there is no range.
    int64_t least_key = 0;
    int64_t greatest_key = 0;
  };

  void map_index(ImageReader& image);
  void map_versions(ImageReader& image);

  std::shared_ptr<const void> owner_;
  Facts facts_;
  Reservation reservation_;
  std::optional<VersionOrder> order_;
  std::optional<RangeIndex> ranges_;
  std::optional<NetworkIndex> networks_;
};

}  // namespace tenon::runtime
