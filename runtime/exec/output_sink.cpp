#include "runtime/exec/output_sink.h"

#include <algorithm>
#include <numeric>

#include "common/invariant.h"
#include "common/text_pool.h"
#include "runtime/exec/audit.h"
#include "runtime/exec/output_writer.h"

namespace tenon::runtime {
namespace {

/// Less output than this is not worth a reservation.
constexpr size_t kLeastReserved = size_t{16} << 10;
/// A dictionary is made only where the budget has room for so many times its table.
constexpr size_t kDictionaryCopies = 8;

class OutputLane final : public SinkLane {
 public:
  OutputLane(const RouteCode& code, const TableSet& tables, const Options& options,
             std::span<const std::optional<Column>> dictionaries)
      : code_(code),
        thresholds_(options.thresholds),
        writer_(code, tables, options, dictionaries),
        computed_(code.computed * sizeof(ValueArray)) {
    projection_->values = computed_.data<ValueArray>();
  }

  void begin(const Task& task) override {
    invariant(made_.rows == 0, "a task begins with no output left over");
    task_ = &task;
  }

  std::optional<Stop> consume(const WindowRows& window, const KernelInputs& inputs,
                              Frame& frame) override {
    uint32_t count = frame.count;
    if (code_.project != nullptr) {
      projection_.forget_strings();
      const Status status = code_.project(&projection_.begin(inputs, frame));
      if (std::optional<Stop> stop = projection_.stop_for(status, frame)) {
        return stop;
      }
      count = projection_->position;
    }
    frame.drop(window.is_rehearsal ? count : append(window, frame, count));
    return std::nullopt;
  }

  bool holds_too_much() const override {
    return full_.size() >= thresholds_.held_batches ||
           full_bytes_ / thresholds_.held_batches >= task_->batch_bytes;
  }

  void commit(const WindowRows& /*window*/, const Ledger& /*ledger*/) override {
    last_window_ = {made_.rows - committed_.rows, made_.bytes - committed_.bytes};
    committed_ = made_;
  }

  /// A window opens only while no batch is full, so the committed rows all lie in the first.
  void undo() override {
    if (full_.empty()) {
      writer_.truncate(committed_.rows);
    } else {
      invariant(committed_.rows <= full_.front().rows, "the committed rows lie in one batch");
      writer_.truncate(0);
      full_.front().rows = committed_.rows;
      full_.resize(committed_.rows == 0 ? 0 : 1);
      full_bytes_ = committed_.bytes;
      memory_.resize(std::min(memory_.bytes(), full_bytes_));
    }
    made_ = committed_;
  }

  /// It looks one window ahead, so that a batch seldom ends within one.
  bool wants_flush() const override {
    return !full_.empty() ||
           (made_.rows > 0 &&
            (made_.rows + last_window_.rows > thresholds_.batch_rows + thresholds_.frame_rows ||
             made_.bytes + last_window_.bytes > task_->batch_bytes));
  }

  void flush(Piece& piece) override {
    const size_t copied = end_batch();
    piece.output = std::exchange(full_, {});
    piece.memory = std::exchange(memory_, {});
    made_ = committed_ = {};
    full_bytes_ = 0;
    reserve(piece.memory, copied);
    if (thresholds_.audits) {
      std::ranges::for_each(piece.output, audit_batch);
    }
  }

 private:
  struct Size {
    size_t rows = 0;
    size_t bytes = 0;
  };

  /// Returns how many of the first `count` tuples it took.
  uint32_t append(const WindowRows& window, const Frame& frame, uint32_t count) {
    const Tuples tuples{window, frame, computed_.data<ValueArray>()};
    if (writer_.rows() == 0) {
      writer_.begin(window);
    }
    count = writer_.count_fitting(tuples, count, task_->batch_bytes);
    writer_.append(tuples, count, expected_rows(window));
    made_ = {made_.rows + count, full_bytes_ + writer_.bytes(window.batch())};
    if (writer_.rows() >= thresholds_.batch_rows ||
        made_.bytes - full_bytes_ >= task_->batch_bytes) {
      full_bytes_ = made_.bytes;
      reserve(memory_, end_batch());
    }
    return count;
  }

  /// A guess at how many rows the batch will have.
  size_t expected_rows(const WindowRows& window) const {
    const size_t most = std::min(thresholds_.batch_rows,
                                 task_->batch_bytes / std::max<size_t>(writer_.row_bytes(), 1));
    return std::min(writer_.rows() + (task_->end - window.begin), most + thresholds_.frame_rows);
  }

  /// Returns how many bytes the batch has of its own.
  size_t end_batch() {
    const size_t copied = writer_.copied_bytes();
    if (writer_.rows() > 0) {
      full_.push_back(writer_.finish(task_->event->batch));
    }
    return copied;
  }

  static void reserve(Reservation& memory, size_t bytes) {
    if (bytes >= kLeastReserved) {
      reserve_more(memory, bytes);
    }
  }

  const RouteCode& code_;
  const Thresholds& thresholds_;
  const Task* task_ = nullptr;
  OutputWriter writer_;
  KernelCall projection_;
  Buffer computed_;

  /// The batches before the one that the writer has.
  std::vector<Batch> full_;
  size_t full_bytes_ = 0;
  Reservation memory_;
  /// Since the last flush, over `full_` and the writer.
  Size made_;
  Size committed_;
  Size last_window_;
};

/// The code of each row's string, for a field of a small table that never changes.
std::optional<Column> dictionary_for(const OutputCode& output, const TableSet& tables,
                                     const Options& options) {
  if (options.text_form != TextForm::Dictionary || !output.is_varchar ||
      output.from != OutputCode::From::Table) {
    return std::nullopt;
  }
  const RowStore& rows = tables.tables[output.side]->rows();
  const RowField& field = rows.layout().fields[output.index];
  if (rows.is_changing() || rows.size() > options.thresholds.dictionary_rows ||
      rows.longest_string(field) > TextPool::kLongestEntry) {
    return std::nullopt;
  }
  const size_t most_bytes = kDictionaryCopies * rows.bytes();
  if (most_bytes > rows.account().room()) {
    return std::nullopt;
  }
  // A host may keep the entries for longer than the sink, which counts them meanwhile.
  const Reservation meanwhile(rows.account(), most_bytes);
  const Account nobody;
  const AccountScope scope(nobody);
  std::vector<uint32_t> all(rows.end());
  std::iota(all.begin(), all.end(), 0);
  ColumnBuilder texts(Storage::Bytes);
  gather_field(texts, rows, field, all);
  return with_dictionary(texts.finish(), all.size());
}

}  // namespace

OutputSink::OutputSink(const RouteCode& code, const TableSet& tables, const Options& options)
    : code_(code), tables_(tables), options_(options) {
  for (const OutputCode& output : code.outputs) {
    if (const auto& codes = dictionaries_.emplace_back(dictionary_for(output, tables, options))) {
      const RowStore& rows = tables.tables[output.side]->rows();
      const TextPool& pool = *codes->pool;
      memory_.emplace_back(rows.account(), pool.entries.offsets[pool.count] +
                                               ((pool.count + rows.end()) * sizeof(int32_t)));
    }
  }
}

std::unique_ptr<SinkLane> OutputSink::new_lane() {
  return std::make_unique<OutputLane>(code_, tables_, options_, dictionaries_);
}

}  // namespace tenon::runtime
