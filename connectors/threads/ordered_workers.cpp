#include "connectors/threads/ordered_workers.h"

#include <algorithm>
#include <utility>

namespace tenon::io {
namespace {

std::exception_ptr attempt(std::move_only_function<void()>& part) {
  try {
    if (part) {
      part();
    }
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

OrderedWorkers::OrderedWorkers(size_t workers, size_t backlog, Portion portion)
    : backlog_(backlog), portion_(std::move(portion)), most_threads_(workers) {}

OrderedWorkers::~OrderedWorkers() {
  const std::scoped_lock lock(mutex_);
  is_stopping_ = true;
  has_job_.notify_all();
}

void OrderedWorkers::submit(Job job) {
  std::unique_lock lock(mutex_);
  if (most_threads_ == 0) {
    const AccountScope scope(portion_.account);
    failure_ = failure_ ? failure_ : attempt(job.in_parallel);
    failure_ = failure_ ? failure_ : attempt(job.in_order);
    rethrow_failure();
    return;
  }
  has_room_.wait(lock, [&] { return has_room_for(job); });
  rethrow_failure();
  held_bytes_ += job.bytes;
  queue_.push_back(std::move(job));
  const size_t unfinished = queue_.size() + (begun_ - finished_);
  if (threads_.size() < std::min(most_threads_, unfinished)) {
    threads_.emplace_back([this] { work(); });
  }
  has_job_.notify_one();
}

void OrderedWorkers::drain() {
  std::unique_lock lock(mutex_);
  job_finished_.wait(lock, [this] { return queue_.empty() && finished_ == begun_; });
  rethrow_failure();
}

bool OrderedWorkers::has_room_for(const Job& job) const {
  return queue_.size() < backlog_ &&
         (held_bytes_ == 0 || held_bytes_ + job.bytes <= portion_.bytes());
}

void OrderedWorkers::work() {
  const AccountScope scope(portion_.account);
  std::unique_lock lock(mutex_);
  while (true) {
    has_job_.wait(lock, [this] { return is_stopping_ || !queue_.empty(); });
    if (is_stopping_) {
      return;
    }
    Job job = std::move(queue_.front());
    queue_.pop_front();
    const size_t bytes = job.bytes;
    const uint64_t turn = begun_++;
    has_room_.notify_one();

    lock.unlock();
    std::exception_ptr failure = attempt(job.in_parallel);
    lock.lock();
    job_finished_.wait(lock, [&] { return finished_ == turn; });
    if (!failure && !failure_ && !is_stopping_) {
      lock.unlock();
      failure = attempt(job.in_order);
      job = {};
      lock.lock();
    }
    failure_ = failure_ ? failure_ : failure;
    ++finished_;
    held_bytes_ -= bytes;
    has_room_.notify_one();
    job_finished_.notify_all();
  }
}

void OrderedWorkers::rethrow_failure() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

}  // namespace tenon::io
