#include <cmath>
#include <numbers>

#include "functions/table.h"

namespace tenon::functions {
namespace {

using Unary = double (*)(double);
using Binary = double (*)(double, double);

template <Unary Compute>
double total(double value) {
  return Compute(value);
}

template <Binary Compute>
double total_of_two(double left, double right) {
  return Compute(left, right);
}

Checked<double> square_root(double value) {
  if (value < 0) {
    return trap("the square root of a negative number");
  }
  return std::sqrt(value);
}

template <Unary Compute>
Checked<double> logarithm(double value) {
  if (value <= 0) {
    return trap(value == 0 ? "the logarithm of zero" : "the logarithm of a negative number");
  }
  return Compute(value);
}

Checked<double> logarithm_in_base(double base, double value) {
  const Checked<double> divisor = logarithm<::log10>(base);
  if (divisor == 0.0) {
    return trap("a logarithm in base 1");
  }
  const Checked<double> dividend = divisor ? logarithm<::log10>(value) : divisor;
  return dividend ? *dividend / *divisor : dividend;
}

template <Unary Compute>
Checked<double> of_angle(double value) {
  if (std::isinf(value)) {
    return trap("an infinite angle");
  }
  return std::isnan(value) ? value : Compute(value);
}

Checked<double> cotangent(double value) {
  if (value == 0) {
    return trap("the cotangent of zero");
  }
  return of_angle<::tan>(value).transform([](double tangent) { return 1 / tangent; });
}

template <Unary Compute>
Checked<double> of_ratio(double value) {
  if (std::abs(value) > 1) {
    return trap("an argument outside -1 to 1");
  }
  return std::isnan(value) ? value : Compute(value);
}

/// DuckDB's is infinite, and positive, at both ends.
double inverse_tanh(double value) {
  return std::atanh(value == -1 ? 1 : value);
}

double pi() {
  return std::numbers::pi;
}
double radians(double degrees) {
  return degrees * (std::numbers::pi / 180);
}
double degrees(double radians) {
  return radians * (180 / std::numbers::pi);
}

template <typename T>
void add_classes(Table& table) {
  table.add<[](T value) { return std::isnan(value); }>("isnan");
  table.add<[](T value) { return std::isinf(value); }>("isinf");
  table.add<[](T value) { return std::isfinite(value); }>("isfinite");
  table.add<[](T value) { return std::signbit(value); }>("signbit");
}

}  // namespace

void add_math(Table& table) {
  table.add<square_root>("sqrt");
  table.add<total<::cbrt>>("cbrt");
  table.add<total<::exp>>("exp");
  table.add<total_of_two<::pow>>("pow power ** ^");
  table.add<logarithm<::log>>("ln");
  table.add<logarithm<::log2>>("log2");
  table.add<logarithm<::log10>>("log10 log");
  table.add<logarithm_in_base>("log");
  table.add<of_angle<::sin>>("sin");
  table.add<of_angle<::cos>>("cos");
  table.add<of_angle<::tan>>("tan");
  table.add<cotangent>("cot");
  table.add<of_ratio<::asin>>("asin");
  table.add<of_ratio<::acos>>("acos");
  table.add<total<::atan>>("atan");
  table.add<total_of_two<::atan2>>("atan2");
  table.add<total<::sinh>>("sinh");
  table.add<total<::cosh>>("cosh");
  table.add<total<::tanh>>("tanh");
  table.add<total<::asinh>>("asinh");
  table.add<total<::acosh>>("acosh");
  table.add<of_ratio<inverse_tanh>>("atanh");
  table.add<pi>("pi");
  table.add<radians>("radians");
  table.add<degrees>("degrees");
  add_classes<float>(table);
  add_classes<double>(table);
}

}  // namespace tenon::functions
