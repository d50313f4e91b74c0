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

void Partitions::saw_time(int32_t partition, int64_t time) {
  std::optional<int64_t>& highest = states_.at(partition).mark.time;
  highest = std::max(highest.value_or(time), time);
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

std::map<int32_t, Position::Mark> Partitions::marks() const {
  std::map<int32_t, Position::Mark> marks;
  for (const auto& [partition, state] : states_) {
    if (state.mark.next != kUnknownOffset) {
      marks.emplace(partition, state.mark);
    }
  }
  return marks;
}

}  // namespace tenon::io::kafka
