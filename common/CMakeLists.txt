find_package(fmt REQUIRED)
find_package(absl REQUIRED CONFIG)
find_package(simdjson REQUIRED CONFIG)
find_library(TENON_UTF8PROC utf8proc REQUIRED)
find_library(TENON_CRYPTO crypto REQUIRED)

tenon_layer(common fmt::fmt)
target_link_libraries(tenon_common PRIVATE ${TENON_UTF8PROC} ${TENON_CRYPTO} absl::time
  simdjson::simdjson)
