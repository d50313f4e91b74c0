#pragma once

namespace tenon::io {

/// A flag that `poll` can wait for. Any thread may raise it.
class Flag {
 public:
  Flag();
  Flag(const Flag&) = delete;
  Flag& operator=(const Flag&) = delete;
  ~Flag();

  int descriptor() const { return descriptor_; }
  void raise() const;
  void clear() const;

 private:
  int descriptor_;
};

}  // namespace tenon::io
