find_package(FastFloat REQUIRED CONFIG)
find_package(hwy REQUIRED CONFIG)
find_package(simdjson REQUIRED CONFIG)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.8)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET GLOBAL libpq>=14)
pkg_check_modules(MAXMINDDB REQUIRED IMPORTED_TARGET GLOBAL libmaxminddb>=1.12)
pkg_check_modules(ROCKSDB REQUIRED IMPORTED_TARGET GLOBAL rocksdb>=10.2)

tenon_layer(connectors tenon_runtime)
include(arrow.cmake)
include(remote.cmake)

target_link_libraries(tenon_connectors PRIVATE FastFloat::fast_float hwy::hwy simdjson::simdjson
  PkgConfig::LIBPQ PkgConfig::MAXMINDDB PkgConfig::RDKAFKA PkgConfig::ROCKSDB)
# Baseline x86-64, AVX2 and AVX-512 are enough: the levels between add only build time.
target_compile_definitions(tenon_connectors PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)")
