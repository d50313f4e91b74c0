// IP addresses and networks, as in DuckDB's extension `inet`.

#include "common/text/inet.h"
#include "functions/table.h"

namespace tenon::functions {
namespace {

Text host_of(const Call& call, Text value) {
  Inet inet = Inet::of(value);
  inet.length = inet.bits();
  return call.arena().copy(inet.text());
}

template <UInt128 (Inet::*Address)() const>
Text with_address(const Call& call, Text value) {
  Inet inet = Inet::of(value);
  inet.address = (inet.*Address)();
  return inet.encode(call.arena());
}

/// The greatest value that lies within the network.
Text last_address(const Call& call, Text value) {
  const Inet inet = Inet::of(value);
  return Inet{inet.last(), inet.bits(), inet.is_v6}.encode(call.arena());
}

template <int Sign>
Checked<Text> move_address(const Call& call, Text value, Int128 steps) {
  Inet inet = Inet::of(value);
  const int unused = 128 - inet.bits();
  UInt128 number = inet.address >> unused;
  const bool overflows = Sign > 0 ? __builtin_add_overflow(number, steps, &number)
                                  : __builtin_sub_overflow(number, steps, &number);
  inet.address = number << unused;
  if (overflows || inet.address >> unused != number) {
    return trap("an address beyond its family");
  }
  return inet.encode(call.arena());
}

bool is_within(Text inner, Text outer) {
  return Inet::of(outer).holds(Inet::of(inner));
}

}  // namespace

void add_addresses(Table& table) {
  constexpr TypeId kInet = TypeId::Inet;
  table.add<is_within>("<<=").as({kInet, kInet}, TypeId::Boolean);
  table.add<[](Text outer, Text inner) { return is_within(inner, outer); }>(">>=").as(
      {kInet, kInet}, TypeId::Boolean);
  table.add<host_of>("host").as({kInet}, TypeId::Varchar);
  table.add<with_address<&Inet::first>>("network").as({kInet}, kInet);
  table.add<with_address<&Inet::last>>("broadcast").as({kInet}, kInet);
  table.add<last_address>("last_address").as({kInet}, kInet);
  table.add<with_address<&Inet::mask>>("netmask").as({kInet}, kInet);
  table.add<[](Text value) { return Inet::of(value).is_v6 ? 6 : 4; }>("family").as(
      {kInet}, TypeId::UTinyInt);
  table.add<[](Text value) { return int32_t{Inet::of(value).length}; }>("masklen")
      .as({kInet}, TypeId::Integer)
      .within({0, 128});
  table.add<move_address<1>>("+ add").as({kInet, TypeId::HugeInt}, kInet);
  table.add<move_address<-1>>("- subtract").as({kInet, TypeId::HugeInt}, kInet);
}

}  // namespace tenon::functions
