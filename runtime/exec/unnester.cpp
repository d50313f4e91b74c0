#include "runtime/exec/unnester.h"

#include <algorithm>
#include <cstring>

#include "common/nested_encoding.h"
#include "runtime/abi/row_layout.h"

namespace tenon::runtime {

Unnester::Unnester(const UnnestCode& code)
    : code_(code),
      lists_(code.lists.size() * sizeof(ValueArray)),
      items_((code.lists.size() + 1) * sizeof(ValueArray)) {}

void Unnester::begin(uint32_t tuples) {
  tuples_ = tuples;
  tuple_ = 0;
  place_ = 0;
}

std::string_view Unnester::list_of_tuple(size_t list) const {
  const ValueArray& array = lists()[list];
  return array.valid[tuple_] != 0 ? load<Datum>(array.values + (tuple_ * sizeof(Datum))).bytes()
                                  : "";
}

void Unnester::write_items(uint32_t first, uint32_t count, size_t size) {
  auto* items = items_.data<ValueArray>();
  for (size_t list = 0; list < code_.lists.size(); ++list, ++items) {
    const Type& type = code_.lists[list];
    const NestedView elements(*type.nested, list_of_tuple(list));
    const size_t fixed = size_of(element_of(type).storage());
    uint8_t* const valid = &items->valid[first];
    char* const values = &items->values[first * (fixed == 0 ? sizeof(Datum) : fixed)];
    for (size_t index = 0, place = place_; index < count; ++index, ++place) {
      if (fixed == 0) {
        const std::optional<std::string_view> text = elements.bytes_of(place);
        valid[index] = text ? 1 : 0;
        store(values + (index * sizeof(Datum)), Datum::of_bytes(text.value_or("")));
      } else {
        const std::optional<Datum> element = elements[place];
        valid[index] = element ? 1 : 0;
        // All 16 bytes fit, and the next item overwrites those that are too many.
        store(values + (index * fixed), element.value_or(Datum{}));
      }
    }
  }
  for (uint32_t index = 0; index < count; ++index) {
    items->valid[first + index] = place_ + index < size ? 1 : 0;
    store<uint64_t>(items->values + ((first + index) * sizeof(uint64_t)), place_ + index + 1);
  }
}

uint32_t Unnester::next(uint32_t* parents, uint32_t capacity) {
  uint32_t produced = 0;
  while (produced < capacity && !is_done()) {
    size_t size = 0;
    for (size_t list = 0; list < code_.lists.size(); ++list) {
      size = std::max(size, NestedView(*code_.lists[list].nested, list_of_tuple(list)).size());
    }
    const size_t places = std::max<size_t>(size, code_.keeps_empty ? 1 : 0);
    const auto count =
        static_cast<uint32_t>(std::min<size_t>(places - place_, capacity - produced));
    write_items(produced, count, size);
    std::fill_n(parents + produced, count, tuple_);
    produced += count;
    place_ += count;
    if (place_ == places) {
      ++tuple_;
      place_ = 0;
    }
  }
  return produced;
}

}  // namespace tenon::runtime
