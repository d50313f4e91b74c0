#pragma once

#include <string>

/// Which instructions tenon uses. The variable TENON_CPU can hold it to a level of x86-64.
namespace tenon {

/// LLVM's name for that level, or empty for all that the processor has.
const std::string& processor_level();

bool uses_avx2();

/// Marks a function that may be called only if `uses_avx2`.
#define TENON_AVX2 [[gnu::target("avx2,bmi,bmi2,lzcnt,popcnt,prfchw")]]

/// It runs a copy, whose captures no store can change, so that they stay in registers.
template <typename Work>
TENON_AVX2 [[gnu::flatten]] auto run_with_avx2(const Work& work) {
  const Work copy = work;
  return copy();
}

/// Runs `work`, of which there is one copy for AVX2 and one for any processor.
template <typename Work>
auto vectorised(const Work& work) {
  return uses_avx2() ? run_with_avx2(work) : work();
}

}  // namespace tenon
