#include "connectors/files/text/read_ahead.h"

#include <algorithm>
#include <csignal>
#include <system_error>

#include <pthread.h>

namespace tenon::io {
namespace {

/// One thread at a time reads and frames, which keeps about this many busy.
constexpr size_t kMostThreads = 8;

}  // namespace

Done run_job(Job job, size_t begin) {
  const Chunk& chunk = *job.chunk;
  Decoded decoded;
  if (chunk.cut_short) {
    decoded.records = {{.end = static_cast<uint32_t>(chunk.size)}};
    decoded.faults = {{.message = "the file was truncated while this record was half written"}};
    decoded.end = chunk.size;
  } else {
    decoded = job.decoder->decode(chunk, begin);
  }
  return {std::move(job), std::move(decoded)};
}

size_t ReadAhead::depth_for(size_t threads) {
  return threads > 1 ? std::min(threads, kMostThreads) + 2 : 1;
}

ReadAhead::ReadAhead(Feed& feed, size_t threads, Portion chunk)
    : feed_(feed), depth_(depth_for(threads)), chunk_(std::move(chunk)) {
  // Signals are for the thread that runs the query; workers inherit this mask.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    while (workers_.size() + 1 < std::min(threads, kMostThreads)) {
      workers_.emplace_back([this] { work(); });
    }
  } catch (const std::system_error&) {
    // The caller of `take` does the work of threads that the system would not give.
    const std::scoped_lock lock(mutex_);
    depth_ = workers_.size() + 2;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

ReadAhead::~ReadAhead() {
  const std::scoped_lock lock(mutex_);
  exhausted_ = true;
  changed_.notify_all();
}

std::optional<Done> ReadAhead::take() {
  std::unique_lock lock(mutex_);
  while (slots_.empty() || !slots_.front().ready) {
    if (slots_.empty() && exhausted_) {
      return std::nullopt;
    }
    may_read() ? fill_next_slot(lock) : changed_.wait(lock);
  }
  Slot slot = std::move(slots_.front());
  slots_.pop_front();
  held_bytes_ -= slot.bytes;
  changed_.notify_all();
  if (slot.failure) {
    std::rethrow_exception(slot.failure);
  }
  return std::move(slot.done);
}

bool ReadAhead::may_read() const {
  const bool has_room = slots_.size() < depth_ && held_bytes_ / depth_ < chunk_.bytes();
  return !exhausted_ && !reading_ && has_room;
}

void ReadAhead::work() {
  const AccountScope scope(chunk_.account);
  std::unique_lock lock(mutex_);
  while (!exhausted_) {
    may_read() ? fill_next_slot(lock) : changed_.wait(lock);
  }
}

void ReadAhead::fill_next_slot(std::unique_lock<std::mutex>& lock) {
  Slot& slot = slots_.emplace_back();
  const auto unlocked = [&](const auto& step) {
    lock.unlock();
    try {
      step();
    } catch (...) {
      slot.failure = std::current_exception();
    }
    lock.lock();
  };
  std::optional<Job> job;
  reading_ = true;
  unlocked([&] { job = feed_.next_of_history(); });
  reading_ = false;
  exhausted_ |= !job;
  if (job) {
    slot.bytes = job->chunk->size;
    held_bytes_ += slot.bytes;
    changed_.notify_all();
    unlocked([&] { slot.done = run_job(std::move(*job)); });
  }
  slot.ready = true;
  changed_.notify_all();
}

}  // namespace tenon::io
