# Options for all of tenon's own code.
add_library(tenon_options INTERFACE)
target_include_directories(tenon_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tenon_options INTERFACE TENON_VERSION="${PROJECT_VERSION}")
target_compile_options(tenon_options INTERFACE
  -Wall -Wextra $<$<BOOL:${TENON_WARNINGS_ARE_ERRORS}>:-Werror> -Wno-missing-field-initializers
  # A fused multiply-add rounds differently from DuckDB's two steps.
  -ffp-contract=off
  -ffunction-sections -fdata-sections)
target_link_options(tenon_options INTERFACE LINKER:--gc-sections)

# Makes the static library tenon_NAME of every source file under the current folder.
function(tenon_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(tenon_${name} STATIC ${sources})
  target_link_libraries(tenon_${name} PUBLIC tenon_options ${ARGN})
  if(TENON_PRECOMPILE_HEADERS)
    target_precompile_headers(tenon_${name} PRIVATE <algorithm> <chrono> <functional> <map> <memory>
                              <optional> <span> <string> <variant> <vector> <fmt/format.h>)
  endif()
endfunction()
