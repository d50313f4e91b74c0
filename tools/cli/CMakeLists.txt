find_package(CLI11 REQUIRED CONFIG)
find_package(simdjson REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tenon ${sources})
target_link_libraries(tenon PRIVATE
  tenon_check tenon_driver tenon_connectors CLI11::CLI11 simdjson::simdjson)

# CLI11 is slow to compile, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -Os)
