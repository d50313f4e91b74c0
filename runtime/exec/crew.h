#pragma once

#include <memory>
#include <vector>

#include "runtime/exec/route.h"

namespace tenon::runtime {

/// Joins the rows of a task on up to some number of threads, with the pieces in the same order.
/// In each round every lane takes a run of rows, so memory does not grow with the task.
class Crew {
 public:
  Crew(const Route& route, size_t threads) : route_(route), threads_(threads) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  void start(Task task);
  /// Not to be called again after a piece that reached the end, or stopped.
  Piece pull();

  /// The prober of a task that runs on one thread.
  Prober& first();

 private:
  struct Lane {
    std::unique_ptr<Prober> prober;
    std::vector<Piece> pieces;
    size_t given = 0;
  };

  Parallelism parallelism() const { return {threads_, route_.options().thresholds.lane_rows}; }
  void run_round();

  const Route& route_;
  size_t threads_;
  std::unique_ptr<Prober> first_;
  /// A pull threw, so the probers may hold output.
  bool pulling_ = false;

  bool is_parallel_ = false;
  Task rest_;
  std::vector<Lane> lanes_;
  size_t busy_lanes_ = 0;
  size_t current_ = 0;
  size_t rows_for_a_lane_ = 0;
};

}  // namespace tenon::runtime
