#pragma once

#include <string_view>
#include <vector>

#include "common/buffer.h"

namespace tenon::runtime {

/// Copies of some keys or values of a store, side by side.
class EntryList {
 public:
  size_t size() const { return ends_.size(); }
  size_t bytes() const { return ends_.empty() ? 0 : ends_.back(); }
  /// It is void after the next `add`.
  std::string_view operator[](size_t index) const {
    const size_t begin = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + begin, ends_[index] - begin};
  }

  /// Throws error[limit].
  void add(std::string_view entry) {
    bytes_.reserve(bytes() + entry.size(), bytes());
    entry.copy(bytes_.data() + bytes(), entry.size());
    ends_.push_back(bytes() + entry.size());
  }
  void clear() { ends_.clear(); }

 private:
  Buffer bytes_;
  std::vector<size_t> ends_;
};

}  // namespace tenon::runtime
