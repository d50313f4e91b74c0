#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <maxminddb.h>

#include "common/value.h"

namespace tenon::io::mmdb {

struct Network {
  /// Its first address. That of IPv4 lies in the lowest bits.
  UInt128 address = 0;
  uint8_t length = 0;
  bool is_ipv4 = false;
  /// The offset of its record in the data section.
  uint32_t record = 0;
};

/// Room for the text of any network.
inline constexpr size_t kLongestCidr = 64;

/// Writes `10.0.0.0/8` at `out`, and returns the end.
char* format_cidr(const Network& network, char* out);

/// The leaves of the tree that have a record, in the order of their addresses. None overlap.
///
/// An IPv6 tree holds IPv4 under ::/96, and may point there from elsewhere too. Those networks
/// come once, as IPv4.
class NetworkWalk {
 public:
  explicit NetworkWalk(const MMDB_s& database);

  /// Nothing at the end. Throws Damage.
  std::optional<Network> next();

 private:
  /// One side of a node: another node, or a record.
  struct Branch {
    /// The bits that lead to it, from the highest of 128 down. IPv4 always begins at bit 96.
    UInt128 path = 0;
    uint8_t depth = 0;
    bool is_record = false;
    /// The number of the node, or the offset of the record.
    uint32_t target = 0;
  };

  void descend(const Branch& node);
  void add_branch(Branch branch, uint8_t type, uint64_t node, uint32_t record);
  bool is_ipv4_alias(const Branch& node) const;

  const MMDB_s& database_;
  /// The last is the next.
  std::vector<Branch> pending_;
  uint64_t visits_left_;
};

}  // namespace tenon::io::mmdb
