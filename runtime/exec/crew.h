#pragma once

#include <list>
#include <memory>
#include <vector>

#include "runtime/exec/route.h"

namespace tenon::runtime {

/// Moves the rows of a task along a route on up to some number of threads, with the pieces in the
/// rows' order. In each round every lane takes a run of rows, so memory does not grow with the
/// task.
class Crew {
 public:
  Crew(const Route& route, size_t threads) : route_(route), threads_(threads) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  void start(Task task);
  /// Not to be called again after a piece that reached the end, or stopped.
  Piece pull();

  /// Whether it has done work that no piece has yet told of, so that its task cannot be replaced.
  bool is_ahead() const;
  /// See Pump::is_mid_row.
  bool is_mid_row() const;
  /// Keeps the rest of those rows' output for later pulls, so that the tables may change.
  void finish_rows();

 private:
  struct Lane {
    std::unique_ptr<Pump> pump;
    std::list<Piece> pieces;
  };

  Lane& lane(size_t index) { return index == 0 ? first_ : others_[index - 1]; }
  bool any_lane(bool (*test)(const Lane&)) const;
  size_t lanes_for_rest() const;
  void start_round();
  void run_lanes_on(size_t rows);
  void run_ahead(Lane& lane) const;

  const Route& route_;
  size_t threads_;
  /// The rows that no lane has yet been given.
  Task rest_;
  /// Apart from the others, so that a small task allocates nothing.
  Lane first_;
  std::vector<Lane> others_;
  /// Of this round. The lanes before `current_` have given all their pieces.
  size_t busy_lanes_ = 0;
  size_t current_ = 0;
  size_t rows_for_a_lane_ = 0;
};

}  // namespace tenon::runtime
