#include "functions/items.h"

#include <bit>
#include <cmath>

#include "common/text/convert.h"

namespace tenon::functions {
namespace {

void append_big_endian(UInt128 bits, size_t size, std::string& out) {
  while (size-- > 0) {
    out += static_cast<char>(bits >> (8 * size));
  }
}

/// One zero and one NaN, which is the greatest.
uint64_t order_of_double(double number) {
  const auto bits = std::bit_cast<uint64_t>(number + 0.0);
  return std::isnan(number) ? UINT64_MAX : number < 0 ? ~bits : bits | (uint64_t{1} << 63);
}

void append_fixed_key(const Type& type, Datum value, std::string& out) {
  if (type.is_floating()) {
    const double number = type.id == TypeId::Float ? value.as<float>() : value.as<double>();
    append_big_endian(order_of_double(number), sizeof number, out);
    return;
  }
  const size_t size = size_of(type.storage());
  const bool is_signed = !type.is_unsigned() && type.id != TypeId::Uuid;
  const UInt128 bits =
      type.id == TypeId::Interval ? value.as<Interval>().rank() : value.as<UInt128>();
  append_big_endian(bits ^ (UInt128{is_signed} << ((8 * size) - 1)), size, out);
}

}  // namespace

bool is_equal_by_bytes(const Type& type) {
  const auto has_equal_spellings = [](const Type& part) {
    return part.is_floating() || part.id == TypeId::Interval || part.id == TypeId::LooseJson;
  };
  return type.nested ? !has_part(type, has_equal_spellings) : !has_equal_spellings(type);
}

/// A mark of 1 comes before a value and 2 stands for NULL, so that the 0 after the last sorts
/// first.
void append_order_key(const Type& type, Item value, std::string& out) {
  out += value ? '\1' : '\2';
  if (!value) {
    return;
  }
  if (type.nested && type.nested->kind != NestedType::Kind::Other) {
    const Items items(type, *value);
    for (size_t index = 0; index < items.size(); ++index) {
      append_order_key(type.nested->item_type(index), items[index], out);
    }
    out += '\0';
  } else if (type.is_bytes()) {
    Arena arena;
    for (const char byte :
         type.id == TypeId::LooseJson ? loose_text(value->bytes(), arena) : value->bytes()) {
      byte == '\0' ? out.append({'\0', '\1'}) : out += byte;
    }
    out.append(2, '\0');
  } else {
    append_fixed_key(type, *value, out);
  }
}

std::string ItemOrder::key_of(Item value) const {
  std::string key;
  append_order_key(type_, value, key);
  return key;
}

bool ItemOrder::same(Item left, Item right) const {
  if (!left || !right || !is_plain_) {
    return key_of(left) == key_of(right);
  }
  return type_.is_bytes() ? left->bytes() == right->bytes()
                          : std::memcmp(&*left, &*right, size_of(type_.storage())) == 0;
}

}  // namespace tenon::functions
