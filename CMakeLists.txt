cmake_minimum_required(VERSION 3.22)
# The one place of the version. pyproject.toml reads this line.
project(jobwarden VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Guards long jobs against GPU heat, and accounts for what they use")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(JOBWARDEN_TESTS "Build the tests" OFF)
option(JOBWARDEN_PYTHON "Build the Python module" OFF)
option(JOBWARDEN_WERROR "Treat compiler warnings as errors" OFF)
option(JOBWARDEN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Modules.cmake)
include(cmake/UPlot.cmake)

# A conda environment's compiler must not get the system's headers and libraries.
if(DEFINED ENV{CONDA_PREFIX})
  set(conda_prefix "$ENV{CONDA_PREFIX}")
  cmake_path(IS_PREFIX conda_prefix "${CMAKE_CXX_COMPILER}" NORMALIZE compiler_is_condas)
  if(compiler_is_condas)
    list(APPEND CMAKE_PREFIX_PATH "${conda_prefix}")
  endif()
endif()

find_package(absl REQUIRED)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(muparser REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 3.34 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # As in older CMakes.
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libpq REQUIRED libpq)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

add_subdirectory(src)

if(JOBWARDEN_PYTHON OR JOBWARDEN_TESTS)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  add_subdirectory(python)
endif()

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/Deb.cmake)
endif()

if(JOBWARDEN_TESTS)
  add_subdirectory(bench)
  add_subdirectory(examples)
  enable_testing()
  add_subdirectory(tests)
endif()
