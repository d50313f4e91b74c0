#pragma once

#include "driver/operation.h"
#include "runtime/summary/records.h"

namespace tenon::driver {

/// The rows of a stage, or of several in turn.
class StageRows {
 public:
  virtual ~StageRows() = default;
  /// Nothing at the end, and while the head has no more for now.
  virtual std::optional<Batch> next() = 0;
  virtual bool is_over() const = 0;
};

/// Computes the relations of stages as they are read. One that is read twice is kept meanwhile.
class Evaluation {
 public:
  /// `head` may be null if nothing that follows the head is asked for.
  Evaluation(Backstage& backstage, Backstage::Tables tables, StageRows* head = nullptr);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  /// For any relation. The evaluation must outlive its sources.
  TableOpener opener();
  std::unique_ptr<StageRows> rows_of(size_t stage);
  /// For a head whose rows can neither go on nor be held by its operation.
  void keep_for_head(const Batch& rows);

  Backstage& backstage() const { return backstage_; }
  std::shared_ptr<StageEngine> engine_of(size_t stage);

 private:
  struct Kept {
    Kept(const Backstage& backstage, size_t relation);

    runtime::Workspace workspace;
    runtime::Spool spool;
    bool is_whole = false;
  };

  std::unique_ptr<runtime::Source> open(size_t relation, const TableColumns& columns);
  Kept& kept(size_t relation) {
    return kept_.try_emplace(relation, backstage_, relation).first->second;
  }

  Backstage& backstage_;
  Backstage::Tables tables_;
  StageRows* head_;
  std::map<size_t, Kept> kept_;
};

/// A stage that is not the head, at work.
class StageRun final : public StageRows {
 public:
  StageRun(Evaluation& evaluation, size_t stage);

  std::optional<Batch> next() override;
  bool is_over() const override { return is_over_; }

  /// Whether it holds no rows, so that its counts are all its state.
  bool is_idle() const { return !run_; }
  /// Null if it has no LIMIT.
  const std::shared_ptr<runtime::Limits>& limits() const { return limits_; }

 private:
  std::optional<Batch> next_joined();
  void end_joins();

  Backstage& backstage_;
  size_t stage_;
  /// These two are null once the joins have ended.
  std::shared_ptr<StageEngine> engine_;
  std::unique_ptr<runtime::Source> source_;
  std::shared_ptr<runtime::Limits> limits_;
  std::optional<runtime::Run> run_;
  /// The last stage has none.
  std::optional<Operation> operation_;
  bool is_over_ = false;
};

}  // namespace tenon::driver
