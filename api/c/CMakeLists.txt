file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(tenon_shared SHARED ${sources})
tenon_compile_by_folder(tenon_shared)
add_library(tenon::tenon ALIAS tenon_shared)
set_target_properties(tenon_shared PROPERTIES
  OUTPUT_NAME tenon
  EXPORT_NAME tenon
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  LINK_DEPENDS ${exports})
target_include_directories(tenon_shared PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>
  $<INSTALL_INTERFACE:include>)
target_link_libraries(tenon_shared PRIVATE tenon_driver)
target_link_options(tenon_shared PRIVATE
  -static-libstdc++
  LINKER:--version-script=${exports}
  LINKER:--as-needed
  # Results and thread-local destructors may call into the library after a host's dlclose.
  LINKER:-z,nodelete)
# Clang leaves a sanitizer's functions for the executable to supply.
if(NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES "-fsanitize=")
  target_link_options(tenon_shared PRIVATE LINKER:--no-undefined)
endif()

# GNU ld looks for a library's own dependencies only under the compiler's sysroot, unless it is told.
cmake_path(GET TENON_RE2 PARENT_PATH dependencies)
target_link_options(tenon_shared INTERFACE "$<BUILD_INTERFACE:-Wl$<COMMA>-rpath-link=${dependencies}>")
