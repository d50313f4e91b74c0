#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/text/job_reader.h"

namespace tenon::io {

/// Warns of JSON records that are not likely to be what their declaration expects: a key that none
/// has, and the signs of a change feed in rows that are stored.
class JsonDoubts {
 public:
  explicit JsonDoubts(const ReadPlan& plan);

  void note(const Chunk& chunk, const Decoded& decoded);
  void report_absent_keys();

 private:
  void look_for_changes(std::string_view text);

  std::string relation_;
  std::shared_ptr<Warnings> warnings_;
  bool is_live_;
  size_t wanted_keys_;
  /// Those that it still looks for.
  std::vector<std::string_view> signs_;
  size_t records_ = 0;
  std::vector<std::string> absent_keys_;
};

}  // namespace tenon::io
