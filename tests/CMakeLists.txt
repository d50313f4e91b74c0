find_package(GTest REQUIRED CONFIG)

# Makes one test program of the files in unit/NAME, linked with a layer.
function(tenon_unit_test name layer)
  file(GLOB sources CONFIGURE_DEPENDS unit/${name}/*.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE tenon_${layer} GTest::gmock GTest::gtest_main)
  # Tests are not timed, and compile several times faster without optimisation.
  target_compile_options(${name}_test PRIVATE -O0)
  tenon_compile_by_folder(${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

foreach(layer common functions frontend binder planner runtime codegen driver connectors job)
  tenon_unit_test(${layer} ${layer})
endforeach()
tenon_unit_test(arrow common)

set_source_files_properties(unit/functions/function_list_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TENON_SQL_DOC="${PROJECT_SOURCE_DIR}/docs/sql.md")

# libarrow is the independent reference for tenon's own import and export.
find_package(Arrow REQUIRED CONFIG)
target_link_libraries(arrow_test PRIVATE Arrow::arrow_shared)

if(TARGET connectors_test)
  # The readers' tests compress their own files, and choose the instruction set.
  find_package(hwy REQUIRED CONFIG)
  find_package(ZLIB REQUIRED)
  find_package(zstd REQUIRED CONFIG)
  target_link_libraries(connectors_test PRIVATE hwy::hwy ZLIB::ZLIB zstd::libzstd_shared)
endif()

function(tenon_fuzzer name layer)
  if(TENON_BUILD_FUZZERS)
    add_executable(${name}_fuzzer fuzz/${name}_fuzzer.cpp)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    # Still compiled, so that it is linted and cannot fall behind.
    add_library(${name}_fuzzer OBJECT fuzz/${name}_fuzzer.cpp)
  endif()
  target_link_libraries(${name}_fuzzer PRIVATE tenon_${layer})
endfunction()

tenon_fuzzer(sql binder)
tenon_fuzzer(csv connectors)
tenon_fuzzer(json connectors)
tenon_fuzzer(avro connectors)
