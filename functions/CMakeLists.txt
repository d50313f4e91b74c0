find_library(TENON_RE2 re2 REQUIRED)

tenon_layer(functions tenon_common)
target_link_libraries(tenon_functions PRIVATE ${TENON_UTF8PROC} ${TENON_RE2} ${TENON_CRYPTO})
