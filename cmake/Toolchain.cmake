# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
# GCC 12 sees an overlap in std::string's own code.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()
# Clang sees a deprecated call in libstdc++ 12's own stable_sort.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Wno-deprecated-declarations)
endif()
# A fused multiply-add would make the figures depend on the CPU.
add_compile_options(-ffp-contract=off)
add_link_options(LINKER:--as-needed)

# In a unity build each target is one file, so file-local names must be unique in their folder.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(JOBWARDEN_WERROR)
  add_compile_options(-Werror)
endif()

if(JOBWARDEN_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# One build for ThreadSanitizer and libFuzzer, which needs Clang. Of UndefinedBehaviorSanitizer it
# has the checks of arithmetic, which are the cheap ones.
option(JOBWARDEN_FUZZ "Build with ThreadSanitizer and libFuzzer's coverage" OFF)
if(JOBWARDEN_FUZZ)
  set(checks thread,signed-integer-overflow,float-cast-overflow,integer-divide-by-zero,shift,bounds)
  add_compile_options(-fsanitize=${checks} -fno-sanitize-recover=all
                      -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp
                      -fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/tests/fuzz/coverage.txt)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # Shared, so that Python can load it too.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.tsan-${CMAKE_SYSTEM_PROCESSOR}.so
                  OUTPUT_VARIABLE JOBWARDEN_TSAN_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET JOBWARDEN_TSAN_LIBRARY PARENT_PATH folder)
  add_link_options(-fsanitize=${checks} -shared-libsan LINKER:-rpath,${folder})
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE_PROGRAM})
endif()
