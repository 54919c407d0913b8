# find_package(ompforge) gives the command as the target ompforge::ompforge, and
#
#   ompforge_enable(TARGET... [SIMULATE] [OPTIONS OPTION...])
#
# which compiles and links those targets through `ompforge cc`, or through `ompforge sim`.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(ompforge_FOUND FALSE)
  set(ompforge_NOT_FOUND_MESSAGE "ompforge needs CMake 3.21 or later, which can put it in front of the linker")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

if(NOT TARGET ompforge::ompforge)
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}/../../../bin/ompforge" ompforge_EXECUTABLE)
  add_executable(ompforge::ompforge IMPORTED)
  set_target_properties(ompforge::ompforge PROPERTIES IMPORTED_LOCATION "${ompforge_EXECUTABLE}")
endif()

function(ompforge_enable)
  cmake_parse_arguments(PARSE_ARGV 0 given SIMULATE "" OPTIONS)
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "ompforge_enable needs a target")
  endif()
  get_target_property(program ompforge::ompforge IMPORTED_LOCATION)
  set(action cc)
  if(given_SIMULATE)
    set(action sim)
  endif()
  foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
    if(NOT TARGET "${target}")
      message(FATAL_ERROR "ompforge_enable: there is no target named ${target}")
    endif()
    get_property(is_enabled TARGET "${target}" PROPERTY OMPFORGE_ENABLED)
    if(is_enabled)
      message(FATAL_ERROR "ompforge_enable: ${target} is enabled already")
    endif()
    set_property(TARGET "${target}" PROPERTY OMPFORGE_ENABLED TRUE)
    foreach(property C_COMPILER_LAUNCHER CXX_COMPILER_LAUNCHER C_LINKER_LAUNCHER CXX_LINKER_LAUNCHER)
      # A compiler cache must come second, to see the flags that are added.
      get_property(cache TARGET "${target}" PROPERTY ${property})
      set_property(TARGET "${target}" PROPERTY ${property} "${program}" ${action} ${given_OPTIONS} ${cache})
    endforeach()
    # CMake recompiles for a new definition, but not for a new launcher.
    string(MD5 recipe "${action};${given_OPTIONS}")
    set_property(TARGET "${target}" APPEND PROPERTY COMPILE_DEFINITIONS "OMPFORGE_RECIPE=0x${recipe}")
  endforeach()
endfunction()

cmake_policy(POP)
