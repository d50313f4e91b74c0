#pragma once

#include <exception>

namespace tenon {

/// For state that a failure may leave half changed: once some work has thrown, all later work
/// throws the same, and does not run.
class FirstFailure {
 public:
  bool has_happened() const { return failure_ != nullptr; }

  template <typename Work>
  void guard(const Work& work) {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    try {
      work();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace tenon
