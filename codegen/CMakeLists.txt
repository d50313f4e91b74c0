set(CMAKE_DISABLE_FIND_PACKAGE_LibXml2 ON)
find_package(LLVM 21.1 REQUIRED CONFIG)
llvm_map_components_to_libnames(llvm_libraries OrcJIT BitReader BitWriter ScalarOpts native)

tenon_layer(codegen tenon_planner tenon_runtime)
target_include_directories(tenon_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tenon_codegen PRIVATE ${llvm_libraries})
