#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/portion.h"
#include "runtime/events/reports.h"

namespace tenon::io::postgres {

/// Messages that wait for the end of their transaction. Those of a large one wait on disk.
class HeldMessages {
 public:
  explicit HeldMessages(Portion portion) : portion_(std::move(portion)) {}

  void add(std::string_view message);
  /// Gives each of them, in order, and leaves none.
  void release(const std::function<void(std::string_view)>& take);
  void clear();

 private:
  Portion portion_;
  /// Each message follows its size.
  std::string block_;
  std::unique_ptr<runtime::SpillFile> file_;
  std::vector<size_t> spilled_sizes_;
};

}  // namespace tenon::io::postgres
