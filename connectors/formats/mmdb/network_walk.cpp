#include "connectors/formats/mmdb/network_walk.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include <arpa/inet.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include "connectors/formats/mmdb/database.h"

namespace tenon::io::mmdb {
namespace {

constexpr uint8_t kAddressBits = 128;
constexpr uint8_t kIpv4Depth = 96;

/// ::ffff:0:0/96, 6to4's 2002::/16 and Teredo's 2001::/32.
constexpr std::array<std::pair<UInt128, uint8_t>, 3> kIpv4Aliases = {
    {{UInt128{0xffff} << 32, 96}, {UInt128{0x2002} << 112, 16}, {UInt128{0x2001} << 112, 32}}};

/// A writer may store equal subtrees once. But a few dozen nodes that all do so have more leaves
/// than could ever be listed.
constexpr uint64_t kMostVisitsOfANode = 64;
constexpr uint64_t kVisitsOfAnyTree = uint64_t{1} << 20;

}  // namespace

char* format_cidr(const Network& network, char* out) {
  auto bytes = std::bit_cast<std::array<uint8_t, sizeof(UInt128)>>(network.address);
  if (network.is_ipv4) {
    return fmt::format_to(out, FMT_COMPILE("{}.{}.{}.{}/{}"), bytes[3], bytes[2], bytes[1],
                          bytes[0], network.length);
  }
  std::ranges::reverse(bytes);
  inet_ntop(AF_INET6, bytes.data(), out, INET6_ADDRSTRLEN);
  return fmt::format_to(out + std::strlen(out), FMT_COMPILE("/{}"), network.length);
}

NetworkWalk::NetworkWalk(const MMDB_s& database)
    : database_(database),
      pending_{{.depth = database.metadata.ip_version == 4 ? kIpv4Depth : uint8_t{0}}},
      visits_left_(kVisitsOfAnyTree + (kMostVisitsOfANode * database.metadata.node_count)) {}

std::optional<Network> NetworkWalk::next() {
  while (!pending_.empty()) {
    const Branch branch = pending_.back();
    pending_.pop_back();
    if (branch.is_record) {
      const bool is_ipv4 = branch.depth >= kIpv4Depth && branch.path <= UINT32_MAX;
      const uint8_t length = is_ipv4 ? branch.depth - kIpv4Depth : branch.depth;
      return Network{branch.path, length, is_ipv4, branch.target};
    }
    if (!is_ipv4_alias(branch)) {
      descend(branch);
    }
  }
  return std::nullopt;
}

void NetworkWalk::descend(const Branch& node) {
  if (node.depth == kAddressBits) {
    throw Damage("its search tree has a cycle, or is deeper than an address is long");
  }
  if (visits_left_-- == 0) {
    throw Damage("its search tree leads to the same nodes too many times");
  }
  MMDB_search_node_s sides{};
  if (const int status = MMDB_read_node(&database_, node.target, &sides); status != MMDB_SUCCESS) {
    throw Damage(MMDB_strerror(status));
  }
  const uint8_t depth = node.depth + 1;
  add_branch({.path = node.path | (UInt128{1} << (kAddressBits - depth)), .depth = depth},
             sides.right_record_type, sides.right_record, sides.right_record_entry.offset);
  add_branch({.path = node.path, .depth = depth}, sides.left_record_type, sides.left_record,
             sides.left_record_entry.offset);
}

void NetworkWalk::add_branch(Branch branch, uint8_t type, uint64_t node, uint32_t record) {
  if (type == MMDB_RECORD_TYPE_EMPTY) {
    return;
  }
  branch.is_record = type != MMDB_RECORD_TYPE_SEARCH_NODE;
  if (type == MMDB_RECORD_TYPE_INVALID ||
      (branch.is_record && record >= database_.data_section_size)) {
    throw Damage("its search tree points to neither a node nor a record");
  }
  branch.target = branch.is_record ? record : static_cast<uint32_t>(node);
  pending_.push_back(branch);
  // A network around ::/96 is also what a lookup finds for every IPv4 address.
  if (branch.is_record && branch.path == 0 && branch.depth < kIpv4Depth) {
    pending_.push_back({.depth = kIpv4Depth, .is_record = true, .target = record});
  }
}

bool NetworkWalk::is_ipv4_alias(const Branch& node) const {
  return node.target == database_.ipv4_start_node.node_value &&
         std::ranges::contains(kIpv4Aliases, std::pair(node.path, node.depth));
}

}  // namespace tenon::io::mmdb
