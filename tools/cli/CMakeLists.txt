find_package(CLI11 REQUIRED CONFIG)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tenon ${sources})
target_link_libraries(tenon PRIVATE tenon_check tenon_job CLI11::CLI11)
tenon_compile_by_folder(tenon)

# CLI11 is slow to compile, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -Os)
