#pragma once

#include <cstdint>
#include <span>

/// Lists of the tuples that go on. Each list may be overwritten for eight entries past its end.
namespace tenon::runtime {

uint32_t count_hits(const uint32_t* heads, uint32_t count);

/// Lists the tuples that have a head, or those that have none, and their heads.
uint32_t list_by_head(const uint32_t* heads, uint32_t count, bool matched, uint32_t* parents,
                      uint32_t* matches);

/// Lists the places of the set bits.
uint32_t list_bits(std::span<const uint8_t> bits, uint32_t* places);

/// Cuts `ids` into pieces of up to eight rows that follow each other, and lists where each begins.
uint32_t list_pieces(std::span<const uint32_t> ids, uint32_t* starts);

}  // namespace tenon::runtime
