find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The build tree holds an importable package: python/tenon/.
set(package ${PROJECT_BINARY_DIR}/python/tenon)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(tenon_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tenon
                    ${sources})
set_target_properties(tenon_python PROPERTIES
  OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(tenon_python PRIVATE tenon::tenon tenon_cache tenon_options)
target_link_options(tenon_python PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)

file(GLOB python_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tenon
     tenon/*.py tenon/*.pyi tenon/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(name ${python_files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tenon/${name} ${package}/${name} SYMBOLIC)
endforeach()

# The package reads files and runs jobs with the command.
if(TENON_BUILD_TOOLS)
  file(MAKE_DIRECTORY ${package}/bin)
  file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tenon ${package}/bin/tenon SYMBOLIC)
endif()
