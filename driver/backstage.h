#pragma once

#include <mutex>

#include "driver/stage_engine.h"

namespace tenon::driver {

/// What all the evaluations of a Session's stages share. Any thread may use it.
class Backstage {
 public:
  Backstage(Query compiled, runtime::Options run_options);

  /// The tables, and the engines that are kept between inputs, as they are at one time.
  struct Tables {
    TableOpener open;
    /// By stage; null for one that is built when it is needed.
    std::vector<std::shared_ptr<StageEngine>> engines;
  };

  Tables tables() const;
  void set_tables(Tables tables);

  /// It is compiled when it is first asked for.
  std::shared_ptr<const runtime::OperationCode> operation(size_t stage);

  void note(size_t stage, const std::function<void(StageMetrics&)>& change);
  std::vector<StageMetrics> metrics() const;

  const Query query;
  const runtime::Options options;

 private:
  mutable std::mutex mutex_;
  Tables tables_;
  std::vector<std::shared_ptr<const runtime::OperationCode>> operations_;
  std::vector<StageMetrics> metrics_;
};

}  // namespace tenon::driver
