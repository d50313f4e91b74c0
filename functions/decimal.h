#pragma once

#include "common/text/numbers.h"
#include "common/type.h"

namespace tenon {

inline constexpr int kWidestNarrowDecimal = 18;

/// The width and scale that an integer or a DECIMAL brings to an operation on DECIMALs.
struct Digits {
  int width = 0;
  int scale = 0;

  explicit Digits(const Type& type) : width(width_of(type)), scale(type.scale) {}

  /// The digits before the point.
  int whole() const { return width - scale; }

 private:
  static int width_of(const Type& type) {
    if (type.id == TypeId::Decimal) {
      return type.width;
    }
    switch (type.storage()) {
      case Storage::Int8:
        return 3;
      case Storage::Int16:
        return 5;
      case Storage::Int32:
        return 10;
      case Storage::Int64:
        return type.is_unsigned() ? 20 : 19;
      default:
        return kWidestDecimal;
    }
  }
};

}  // namespace tenon
