# One static library for each folder of a layer of src/, named after that folder. A module can only
# use those declared before it, which rules out cycles.
function(jobwarden_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;PUBLIC;PRIVATE")
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(jobwarden_${name} STATIC ${sources})
  target_include_directories(jobwarden_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                             PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  foreach(used IN LISTS ARG_USES)
    if(NOT TARGET jobwarden_${used})
      message(FATAL_ERROR "Module ${name} uses ${used}, which is not declared before it")
    endif()
    target_link_libraries(jobwarden_${name} PUBLIC jobwarden_${used})
  endforeach()
  target_link_libraries(jobwarden_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  jobwarden_precompile(jobwarden_${name})
endfunction()

# Library headers take most of a small file's time. A unity build reads them only once anyway.
function(jobwarden_precompile target)
  if(CMAKE_UNITY_BUILD)
    return()
  endif()
  if(NOT TARGET jobwarden_headers)
    file(CONFIGURE OUTPUT headers.cpp CONTENT "")
    add_library(jobwarden_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/headers.cpp)
    target_link_libraries(jobwarden_headers PRIVATE fmt::fmt)
    target_precompile_headers(jobwarden_headers PRIVATE
        <algorithm> <chrono> <cmath> <filesystem> <functional> <future> <map> <memory> <optional>
        <set> <span> <string> <variant> <vector> <fmt/format.h>)
  endif()
  target_precompile_headers(${target} REUSE_FROM jobwarden_headers)
endfunction()

# Makes a text file available to C++ as a string literal: #include "<path>.inc".
function(jobwarden_embed path)
  file(READ ${path} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(CONFIGURE OUTPUT ${path}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
