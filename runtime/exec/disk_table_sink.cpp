#include "runtime/exec/disk_table_sink.h"

#include <fmt/format.h>

#include "runtime/state/key_cache.h"

namespace tenon::runtime {
namespace {

class DiskTableSink final : public LoadingSink {
 public:
  DiskTableSink(const std::shared_ptr<const SideCode>& code, const Account& account,
                const Options& options)
      : LoadingSink(*code), table_(make_changing_table(code, account)) {
    const auto make_room = [&table = *table_, loose = std::make_shared<Reservation>(account)](
                               size_t rows, size_t string_bytes) {
      table.make_room(rows);
      loose->resize(table.loose_bytes() + table.loose_bytes_to_add(rows) + string_bytes);
    };
    journal_ = &attach_store(*table_, std::make_shared<Keeper>(options.table_store, options),
                             {.is_on_disk = true, .make_room = make_room}, options);
  }

  std::shared_ptr<Table> table() const override { return table_; }
  std::unique_ptr<SinkLane> new_lane() override;

  void finish() override {
    cache().set_loading(false);
    cache().trim();
    table_->publish();
  }

  /// Takes up to a frame of rows.
  void add(const char* packed, uint32_t count) {
    std::array<PackedRow, kFrame> rows;
    table_->prepare(packed, count, rows);
    using enum KeyCache::Purpose;
    for (auto rest = std::span(rows).first(count); !rest.empty();) {
      cache().trim();
      const auto ready = rest.first(cache().fetch_for(rest, counts_rows() ? Change : Append));
      size_t string_bytes = 0;
      for (const PackedRow& row : ready) {
        string_bytes += table_->rows().loose_bytes_of(row.bytes);
      }
      journal_->spec().make_room(ready.size(), string_bytes);
      for (const PackedRow& row : ready) {
        add(row);
      }
      rest = rest.subspan(ready.size());
    }
  }

 private:
  KeyCache& cache() const { return static_cast<KeyCache&>(*table_->pager()); }

  bool counts_rows() const {
    return table_->code().keys_are_unique || table_->code().max_rows_for_key;
  }

  void add(const PackedRow& row) {
    if (cache().try_to_append(row)) {
      return;
    }
    const uint32_t head = table_->head_of(row.bytes, row.key_hash);
    if (head != 0 && counts_rows()) {
      table_->rows_of_key(head, key_rows_);
      if (key_rows_.size() >= table_->most_rows_for_key()) {
        throw table_->too_many_rows(row.bytes, fmt::format("at least {}", key_rows_.size() + 1));
      }
    }
    if (head == 0 || table_->code().keeps != SideCode::Keeps::Any) {
      table_->add(row);
    }
  }

  std::shared_ptr<ChangingTable> table_;
  Journal* journal_;
  std::vector<uint32_t> key_rows_;
};

/// Holds the rows of a window until it commits.
class DiskTableLane final : public SinkLane {
 public:
  explicit DiskTableLane(DiskTableSink& sink)
      : sink_(sink), table_(*sink.table()), stride_(table_.code().layout.stride) {}

  std::optional<Stop> consume(const WindowRows& /*window*/, const KernelInputs& inputs,
                              Frame& frame) override {
    rows_.reserve((count_ + frame.count) * stride_, count_ * stride_);
    pack_.forget_strings();
    Call& call = pack_.begin(inputs, frame);
    call.packed = rows_.data() + (count_ * stride_);
    if (std::optional<Stop> stop = pack_.stop_for(table_.code().pack(&call), frame)) {
      return stop;
    }
    std::vector<size_t> longest(table_.code().layout.strings.size());
    table_.rows().copy_strings(call.packed, call.produced, strings_, longest);
    table_.note_flags(call.common_flags);
    count_ += call.produced;
    null_keys_ += call.unmatched;
    frame.drop(call.position);
    return std::nullopt;
  }

  void commit(const WindowRows& /*window*/, const Ledger& /*ledger*/) override {
    for (size_t begin = 0; begin < count_; begin += kFrame) {
      sink_.add(rows_.data() + (begin * stride_), std::min<size_t>(count_ - begin, kFrame));
    }
    table_.counters.null_keys_skipped += null_keys_;
    undo();
  }

  void undo() override {
    count_ = null_keys_ = 0;
    strings_.clear();
  }

 private:
  DiskTableSink& sink_;
  Table& table_;
  size_t stride_;
  KernelCall pack_;
  Buffer rows_;
  Arena strings_;
  size_t count_ = 0;
  uint64_t null_keys_ = 0;
};

std::unique_ptr<SinkLane> DiskTableSink::new_lane() {
  return std::make_unique<DiskTableLane>(*this);
}

}  // namespace

std::unique_ptr<LoadingSink> make_disk_table_sink(const std::shared_ptr<const SideCode>& code,
                                                  const Account& account, const Options& options) {
  return std::make_unique<DiskTableSink>(code, account, options);
}

}  // namespace tenon::runtime
