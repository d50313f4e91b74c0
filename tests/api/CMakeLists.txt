# These see only what a host sees: the public headers and the shared library.
find_package(GTest REQUIRED CONFIG)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(api_test ${sources})
target_link_libraries(api_test PRIVATE tenon::tenon tenon_options Threads::Threads
                      GTest::gmock GTest::gtest_main)
target_compile_options(api_test PRIVATE -O0)
tenon_compile_by_folder(api_test)
add_test(NAME api COMMAND api_test --gtest_brief=1)

# tests/python/test_examples.py runs these, and compares what they print.
add_executable(example_c ${PROJECT_SOURCE_DIR}/examples/c/enrich.c)
add_executable(example_cpp ${PROJECT_SOURCE_DIR}/examples/cpp/rates.cpp)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
set_target_properties(example_cpp PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
foreach(example example_c example_cpp)
  target_link_libraries(${example} PRIVATE tenon::tenon tenon_options)
  target_compile_options(${example} PRIVATE -Wpedantic)
endforeach()
