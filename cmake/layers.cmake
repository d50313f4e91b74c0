# Options for all of tenon's own code.
add_library(tenon_options INTERFACE)
target_include_directories(tenon_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tenon_options INTERFACE TENON_VERSION="${PROJECT_VERSION}")
target_compile_options(tenon_options INTERFACE
  -Wall -Wextra $<$<BOOL:${TENON_WARNINGS_ARE_ERRORS}>:-Werror> -Wno-missing-field-initializers
  # A fused multiply-add rounds differently from DuckDB's two steps.
  -ffp-contract=off
  # For loops marked `omp simd`. It needs no OpenMP library.
  -fopenmp-simd
  -ffunction-sections -fdata-sections)
target_link_options(tenon_options INTERFACE LINKER:--gc-sections
  # Cached tables are known by it.
  LINKER:--build-id)

# Most of a file's compile time goes to its headers, so the files of a folder are one translation
# unit, and their private names must differ. A file that defines a macro for a header stays alone.
function(tenon_compile_by_folder target)
  if(NOT TENON_COMPILE_BY_FOLDER)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes an included source file for a header, where private types would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} macros REGEX "^#define ")
    if(NOT macros)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Makes the static library tenon_NAME of every source file under the current folder.
function(tenon_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(tenon_${name} STATIC ${sources})
  target_link_libraries(tenon_${name} PUBLIC tenon_options ${ARGN})
  tenon_compile_by_folder(tenon_${name})
endfunction()
