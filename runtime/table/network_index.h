#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "common/counted.h"
#include "common/text/inet.h"
#include "runtime/abi/abi.h"
#include "runtime/table/image.h"

namespace tenon::runtime {

/// The address that a kernel has left for the tuple in ProbeScratch::points, unless it is NULL.
inline std::optional<Inet> address_of(const ProbeScratch& scratch, uint64_t tuple) {
  const Datum value{static_cast<uint64_t>(scratch.points[0][tuple]),
                    static_cast<uint64_t>(scratch.points[1][tuple])};
  return value.high == 0 ? std::nullopt : std::optional(Inet::of(value.bytes()));
}

/// Finds the networks that hold an address. Two networks are apart, or one lies within the other,
/// so their ends cut the addresses into stretches that each have one innermost network. A search
/// finds the stretch, and each network leads to the next around it.
class NetworkIndex {
 public:
  struct Entry {
    UInt128 first = 0;
    uint32_t group = 0;
    uint32_t row = 0;
    uint8_t length = 0;
    bool is_v6 = false;
  };

  /// It sorts `entries`. A head row holds its group's number at the offset `link`.
  NetworkIndex(std::span<Entry> entries, size_t groups, uint32_t stride, uint32_t link,
               const Account& account);
  /// That of an image, which must outlive it.
  NetworkIndex(ImageReader& image, uint32_t stride, uint32_t link);

  bool is_disjoint() const { return is_disjoint_; }
  size_t bytes() const;
  void save(ImageWriter& image) const;

  /// See `locate_networks` and `first_in_network`.
  void locate(const char* rows, ProbeScratch& scratch, uint32_t count, bool gives_rows) const;
  void collect(uint32_t place, Counted<uint32_t>& rows) const;

 private:
  /// Node 0 stands for none.
  struct Node {
    uint32_t row = 0;
    /// The least row of this network and those around it.
    uint32_t first_row = 0;
    uint32_t outer = 0;
    uint32_t length = 0;
  };

  /// Of one family of addresses.
  template <typename Address>
  struct Stretches {
    explicit Stretches(const Account& account) : starts(account), firsts(account), nodes(account) {}
    void add(UInt128 first, uint32_t node);
    void save(ImageWriter& image) const;
    void map(ImageReader& image);
    /// Gives each tuple of this family its stretch's node.
    void search(std::span<const uint32_t> groups, std::span<const std::optional<Inet>> addresses,
                uint32_t* found) const;

    /// For each group and one more, where its stretches begin. Its first begins at address 0.
    MappableList<uint32_t> starts;
    MappableList<Address> firsts;
    MappableList<uint32_t> nodes;
    uint32_t longest = 0;
  };

  /// `entries` are those of one group and one family.
  template <typename Address>
  void add_group(std::span<const Entry> entries, Stretches<Address>& stretches);

  MappableList<Node> nodes_;
  Stretches<uint32_t> v4_;
  Stretches<UInt128> v6_;
  uint32_t stride_;
  uint32_t link_;
  bool is_disjoint_ = true;
};

}  // namespace tenon::runtime
