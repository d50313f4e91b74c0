# Runs at install time: copies the shared libraries that a binary needs to its side.
#
# A program gets PLAIN copies. A library gets PRIVATE ones, in which every file and every symbol is
# renamed: its host may have loaded another RE2, OpenSSL or libstdc++, and the dynamic linker would
# otherwise bind one to the other.

cmake_policy(VERSION 3.28)
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/licences.cmake)

function(tenon_run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# The C runtime is the system's. So is libgcc_s, because a process must have only one unwinder.
function(tenon_needed_libraries binary result)
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${binary}
       RESOLVED_DEPENDENCIES_VAR libraries
       CONFLICTING_DEPENDENCIES_PREFIX conflicts
       PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|util|gcc_s)\\.so")
  # One file can be reached by several paths.
  foreach(name ${conflicts_FILENAMES})
    list(GET conflicts_${name} 0 first)
    list(APPEND libraries ${first})
  endforeach()
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

function(tenon_write_symbol_map libraries map)
  tenon_run(${NM} --dynamic --defined-only --without-symbol-versions ${libraries})
  # Symbols of type A are the names of versions.
  string(REGEX MATCHALL " [B-Za-z] [^\n]+" symbols "${output}")
  list(TRANSFORM symbols REPLACE "^ . (.+)$" "\\1 _tenon_\\1\n")
  list(REMOVE_DUPLICATES symbols)
  file(WRITE ${map} ${symbols})
endfunction()

# `built` is the binary in the build tree; `binary`, `folder` and `licences` are relative to the
# prefix.
function(tenon_bundle built binary folder mode licences)
  if(NOT PATCHELF)
    message(FATAL_ERROR "Installing tenon needs patchelf 0.18 or later.")
  endif()
  set(binary "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${binary}")
  set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder}")
  file(MAKE_DIRECTORY ${folder})
  tenon_needed_libraries(${built} libraries)
  tenon_copy_licences("${libraries}" "${COMPILED_IN}"
                      "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${licences}")

  if(CMAKE_INSTALL_DO_STRIP)
    tenon_run(${STRIP} ${binary})
  endif()

  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    set(new_name ${name})
    if(mode STREQUAL PRIVATE)
      string(REGEX REPLACE "^lib" "libtenon_" new_name ${name})
      list(APPEND renames --replace-needed ${name} ${new_name})
    endif()
    file(COPY_FILE ${library} ${folder}/${new_name})
    file(CHMOD ${folder}/${new_name} PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
    if(name MATCHES "^libstdc")
      # Nine tenths of it are debug information.
      tenon_run(${STRIP} ${folder}/${new_name})
    endif()
    tenon_run(${PATCHELF} --set-soname ${new_name} ${folder}/${new_name})
    tenon_run(${PATCHELF} --force-rpath --set-rpath "$ORIGIN" ${folder}/${new_name})
    list(APPEND copies ${folder}/${new_name})
  endforeach()

  if(mode STREQUAL PRIVATE AND libraries)
    tenon_write_symbol_map("${libraries}" ${folder}/symbols)
    tenon_run(${PATCHELF} ${renames} ${binary} ${copies})
    tenon_run(${PATCHELF} --rename-dynamic-symbols ${folder}/symbols ${binary} ${copies})
    file(REMOVE ${folder}/symbols)
  endif()

  cmake_path(GET binary PARENT_PATH parent)
  file(RELATIVE_PATH relative ${parent} ${folder})
  tenon_run(${PATCHELF} --force-rpath --set-rpath "$ORIGIN/${relative}" ${binary})
endfunction()
