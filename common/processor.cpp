#include "common/processor.h"

#include <cstdlib>

namespace tenon {

const std::string& processor_level() {
  // Never destroyed: a host's threads may compile while it exits.
  static const auto* const level = [] {
    const char* const name = std::getenv("TENON_CPU");
    return new std::string(name == nullptr ? "" : name);
  }();
  return *level;
}

bool uses_avx2() {
  static const bool uses = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                           processor_level() != "x86-64" && processor_level() != "x86-64-v2";
  return uses;
}

}  // namespace tenon
