#include "connectors/kafka/partitions.h"

#include <algorithm>
#include <ranges>

namespace tenon::io::kafka {

void Partitions::add(int32_t partition, Position::Mark start, int64_t history_end, int64_t now) {
  states_[partition] = {
      .mark = start, .start = start.next, .history_end = history_end, .last_heard = now};
}

void Partitions::saw_message(int32_t partition, int64_t offset, int64_t now) {
  State& state = states_.at(partition);
  state.mark.next = offset + 1;
  state.last_heard = now;
  state.at_end = false;
}

void Partitions::saw_end(int32_t partition, int64_t offset) {
  State& state = states_.at(partition);
  state.mark.next = std::max(state.mark.next, offset);
  state.at_end = true;
}

std::optional<int64_t> Partitions::next_offset(int32_t partition) const {
  const State& state = states_.at(partition);
  const bool is_unread = state.begins_at_oldest && state.mark.next == state.start;
  return is_unread ? std::nullopt : std::optional(state.mark.next);
}

void Partitions::saw_time(int32_t partition, int64_t offset, int64_t time) {
  if (State& state = states_.at(partition); time > state.mark.time) {
    state.mark.time = time;
    state.time_offset = offset;
  }
}

std::optional<int64_t> Partitions::highest_time() const {
  std::optional<int64_t> highest;
  for (const auto& [partition, state] : states_) {
    highest = std::max(highest, state.mark.time);
  }
  return highest;
}

std::optional<std::pair<int32_t, int64_t>> Partitions::place_of_time(int64_t time) const {
  for (const auto& [partition, state] : states_) {
    if (state.mark.time == time && state.time_offset != kUnknownOffset) {
      return std::pair(partition, state.time_offset);
    }
  }
  return std::nullopt;
}

void Partitions::note_ends(std::span<const int64_t> ends) {
  for (auto& [partition, state] : states_) {
    state.noted_end = std::cmp_less(partition, ends.size()) ? ends[partition] : 0;
  }
}

void Partitions::extend_history(std::span<const int64_t> ends) {
  for (auto& [partition, state] : states_) {
    if (std::cmp_less(partition, ends.size()) && ends[partition] > state.history_end) {
      state.history_end = ends[partition];
      state.at_end &= !state.in_history();
    }
  }
}

bool Partitions::has_reached(std::span<const int64_t> ends) const {
  for (int32_t partition = 0; std::cmp_less(partition, ends.size()); ++partition) {
    const auto state = states_.find(partition);
    if (ends[partition] > (state != states_.end() ? state->second.mark.next : 0)) {
      return false;
    }
  }
  return true;
}

bool Partitions::is_behind(int32_t partition, bool only_history) const {
  const State& state = states_.at(partition);
  return state.in_history() || (!only_history && state.mark.next < state.noted_end);
}

std::optional<int32_t> Partitions::find_stalled(int checks) {
  std::optional<int32_t> stalled;
  for (auto& [partition, state] : states_) {
    const bool has_moved = std::exchange(state.checked_at, state.mark.next) != state.mark.next;
    const bool is_stuck = !has_moved && state.noted_end > std::max<int64_t>(state.mark.next, 0);
    state.fruitless_checks = is_stuck ? state.fruitless_checks + 1 : 0;
    if (state.fruitless_checks >= checks) {
      state.fruitless_checks = 0;
      stalled = stalled.value_or(partition);
    }
  }
  return stalled;
}

bool Partitions::history_is_read() const {
  return std::ranges::none_of(std::views::values(states_), &State::in_history);
}

double Partitions::progress() const {
  int64_t all = 0;
  int64_t left = 0;
  for (const State& state : std::views::values(states_)) {
    all +=
        state.start == kUnknownOffset ? 0 : std::max<int64_t>(state.history_end - state.start, 0);
    left += state.in_history() ? state.history_end - state.mark.next : 0;
  }
  return all == 0 ? 1 : static_cast<double>(all - left) / static_cast<double>(all);
}

std::vector<std::pair<int32_t, int64_t>> Partitions::open_transactions() const {
  std::vector<std::pair<int32_t, int64_t>> found;
  for (const auto& [partition, state] : states_) {
    if (state.at_end && state.in_history()) {
      found.emplace_back(partition, state.mark.next);
    }
  }
  return found;
}

std::optional<int64_t> Partitions::least_time(int64_t now,
                                              std::optional<int64_t> idle_timeout) const {
  std::optional<int64_t> least;
  std::optional<int64_t> highest;
  for (const State& state : std::views::values(states_)) {
    const std::optional<int64_t>& time = state.mark.time;
    highest = std::max(highest, time);
    const bool is_silent = !time || (idle_timeout && now - state.last_heard >= *idle_timeout);
    if (state.at_end && !state.in_history() && is_silent) {
      continue;
    }
    if (!time) {
      return std::nullopt;
    }
    least = std::min(least.value_or(*time), *time);
  }
  return least ? least : highest;
}

Position::Marks Partitions::marks() const {
  Position::Marks marks;
  for (const auto& [partition, state] : states_) {
    if (state.mark.next != kUnknownOffset) {
      marks.emplace(partition, state.mark);
    }
  }
  return marks;
}

}  // namespace tenon::io::kafka
