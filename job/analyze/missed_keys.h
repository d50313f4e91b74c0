#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/events/reports.h"

namespace tenon::job {

struct MissedKey {
  std::vector<Value> key;
  /// Why it first missed.
  runtime::MissReason reason = runtime::MissReason::NoSuchKey;
  /// Misses since it was last taken in.
  uint64_t count = 0;
  /// How many earlier ones may have been forgotten; 0 if `count` is exact.
  uint64_t uncertainty = 0;
};

/// Finds the most frequent keys in bounded memory, by Space-Saving: when the table is full its
/// rarer half is forgotten, and a newcomer is assumed to be as frequent as any of those.
class MissedKeys {
 public:
  void add(const runtime::Miss& miss);

  /// The keys that are remembered, the most frequent first.
  std::vector<MissedKey> ranked() const;
  /// Whether every missed key is among them.
  bool is_complete() const { return is_complete_; }

 private:
  static constexpr size_t kMostKeys = 8192;
  static constexpr size_t kMostKeyBytes = size_t{16} << 20;

  void forget_rarer_half();

  std::unordered_map<std::string, MissedKey> keys_;
  size_t key_bytes_ = 0;
  uint64_t most_forgotten_ = 0;
  bool is_complete_ = true;
  std::string scratch_;
};

/// Appends bytes that tell this value from any other of its type.
void append_identity(const Value& value, std::string& out);

}  // namespace tenon::job
