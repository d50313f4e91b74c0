#include "driver/sequel.h"

#include "common/first_failure.h"
#include "driver/evaluation.h"

namespace tenon::driver {
namespace {

/// Nothing is made until it is needed, since a host may never use the engine's own sequel.
class StagedSequel final : public runtime::Sequel {
 public:
  explicit StagedSequel(std::shared_ptr<Backstage> backstage)
      : backstage_(std::move(backstage)), stages_(backstage_->query.stages()) {}

  void take(const Batch& rows) override {
    failure_.guard([&] {
      Operation& operation = head().operation;
      operation.take(rows);
      if (!stages_.flows && !operation.blocks()) {
        evaluation().keep_for_head(*operation.next());
      }
    });
  }

  void advance(int64_t time) override {
    if (closes_windows() && !is_done_) {
      head().operation.windows()->close_until(time);
    }
  }

  void end() override {
    if (closes_windows() && !is_done_) {
      head().operation.windows()->close_all();
    }
    has_ended_ = true;
  }

  std::optional<Batch> next() override {
    std::optional<Batch> rows;
    failure_.guard([&] {
      if (!is_done_ && (has_ended_ || stages_.flows)) {
        rows = last().next();
        is_done_ = last().is_over();
      }
    });
    if (is_done_) {
      last_.reset();
      evaluation_.reset();
      head_.reset();
    }
    return rows;
  }

  bool is_done() const override { return is_done_; }

  bool can_save() const override {
    const bool is_between_windows = closes_windows() &&
                                    (!head_ || !head_->operation.windows()->is_mid_window()) &&
                                    (!last_ || last_->is_idle());
    return !failure_.has_happened() && (is_done_ || is_between_windows);
  }

  void save(runtime::CheckpointWriter& writer) const override {
    writer.number(is_done_);
    writer.number(head_ && last_);
    if (head_ && last_) {
      head_->operation.windows()->save(writer);
      for (const uint64_t seen :
           last_->limits() ? last_->limits()->seen : std::vector<uint64_t>()) {
        writer.number(seen);
      }
    }
  }

  void restore(runtime::CheckpointReader& reader) override {
    is_done_ = reader.number<bool>();
    if (!reader.number<bool>()) {
      return;
    }
    if (!closes_windows()) {
      throw runtime::damaged_checkpoint("it has windows that the query lacks");
    }
    head().operation.windows()->restore(reader);
    for (size_t index = 0; last().limits() && index < last().limits()->seen.size(); ++index) {
      last().limits()->seen[index] = reader.number<uint64_t>();
    }
  }

 private:
  /// What the head's operation gives, as the stages after it read it.
  struct Head final : StageRows {
    explicit Head(StagedSequel& sequel)
        : has_ended(sequel.has_ended_), operation(*sequel.backstage_, sequel.stages_.head) {}

    std::optional<Batch> next() override {
      std::optional<Batch> rows = operation.next();
      is_empty = !rows;
      return rows;
    }
    bool is_over() const override { return has_ended && is_empty; }

    const bool& has_ended;
    Operation operation;
    bool is_empty = false;
  };

  bool closes_windows() const {
    return stages_.flows &&
           std::holds_alternative<plan::Grouping>(stages_.all[stages_.head].operation);
  }
  Head& head() { return head_ ? *head_ : head_.emplace(*this); }
  Evaluation& evaluation() {
    return evaluation_ ? *evaluation_
                       : evaluation_.emplace(*backstage_, backstage_->tables(), &head());
  }
  StageRun& last() { return last_ ? *last_ : last_.emplace(evaluation(), stages_.all.size() - 1); }

  std::shared_ptr<Backstage> backstage_;
  const plan::Stages& stages_;
  std::optional<Head> head_;
  std::optional<Evaluation> evaluation_;
  std::optional<StageRun> last_;
  bool has_ended_ = false;
  bool is_done_ = false;
  /// A failure may have left some rows half counted.
  FirstFailure failure_;
};

}  // namespace

std::shared_ptr<runtime::Sequel> make_sequel(std::shared_ptr<Backstage> backstage) {
  return std::make_shared<StagedSequel>(std::move(backstage));
}

}  // namespace tenon::driver
