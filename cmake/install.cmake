# What `cmake --install`, the tarball and the wheel hold. Each carries the shared libraries that it
# needs beyond the C runtime, with their licences, and works wherever it is put.

include(CMakePackageConfigHelpers)
find_program(TENON_PATCHELF patchelf)

# Shared libraries are found by themselves. These conda packages are linked in, or are headers.
set(tenon_compiled_in antlr-cpp-runtime cli11 cpp-httplib fast_float fmt libstdcxx llvmdev nanobind
  xxhash zlib)
cmake_path(GET TENON_RE2 PARENT_PATH tenon_conda_libraries)

# Installs the libraries that the installed file BINARY needs into FOLDER, and their licence texts
# into LICENCES. See bundle.cmake.
function(tenon_install_dependencies target binary folder mode licences)
  install(CODE "
    set(PATCHELF [[${TENON_PATCHELF}]])
    set(NM [[${CMAKE_NM}]])
    set(STRIP [[${CMAKE_STRIP}]])
    set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])
    set(CONDA_PREFIX [[${tenon_conda_libraries}/..]])
    set(COMPILED_IN [[${tenon_compiled_in}]])
    include([[${PROJECT_SOURCE_DIR}/cmake/bundle.cmake]])
    tenon_bundle([[$<TARGET_FILE:${target}>]] [[${binary}]] [[${folder}]] ${mode} ${licences})
    " ${ARGN})
endfunction()

install(TARGETS tenon_shared EXPORT tenon LIBRARY DESTINATION lib COMPONENT library)
tenon_install_dependencies(tenon_shared lib/$<TARGET_FILE_NAME:tenon_shared> lib/tenon PRIVATE
                           share/tenon/licenses COMPONENT library)
install(DIRECTORY api/include/ DESTINATION include COMPONENT library)

install(EXPORT tenon NAMESPACE tenon:: FILE tenonConfig.cmake DESTINATION lib/cmake/tenon
        COMPONENT library)
write_basic_package_version_file(tenonConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenonConfigVersion.cmake DESTINATION lib/cmake/tenon
        COMPONENT library)
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION lib/pkgconfig COMPONENT library)

if(TARGET tenon)
  install(TARGETS tenon RUNTIME DESTINATION bin COMPONENT tools)
  tenon_install_dependencies(tenon bin/tenon lib/tenon/tools PLAIN share/tenon/licenses
                             COMPONENT tools)
  install(DIRECTORY docs examples DESTINATION share/tenon COMPONENT tools
          PATTERN __pycache__ EXCLUDE)
endif()

if(TARGET tenon_python)
  set(wheel_only COMPONENT python EXCLUDE_FROM_ALL)
  if(SKBUILD)
    set_target_properties(tenon_python PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
  install(TARGETS tenon_python LIBRARY DESTINATION tenon ${wheel_only})
  install(DIRECTORY api/python/tenon DESTINATION . ${wheel_only} PATTERN __pycache__ EXCLUDE)
  # A wheel cannot hold links, so the library goes in under the name that it is loaded by.
  install(PROGRAMS $<TARGET_FILE:tenon_shared> DESTINATION tenon
          RENAME $<TARGET_SONAME_FILE_NAME:tenon_shared> ${wheel_only})
  tenon_install_dependencies(tenon_shared tenon/$<TARGET_SONAME_FILE_NAME:tenon_shared> tenon/libs
                             PRIVATE tenon/licenses ${wheel_only})
  if(TARGET tenon)
    install(TARGETS tenon RUNTIME DESTINATION tenon/bin ${wheel_only})
    install(FILES api/python/_tenon_command.py DESTINATION . ${wheel_only})
    tenon_install_dependencies(tenon tenon/bin/tenon tenon/libs/tools PLAIN tenon/licenses
                               ${wheel_only})
  endif()
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME tenon-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
