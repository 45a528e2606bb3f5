find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

function(jobwarden_fake_nvml folder)
  add_library(fake_${folder} SHARED fakes/nvml.cpp)
  target_include_directories(fake_${folder} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(fake_${folder} PRIVATE ${ARGN})
  set_target_properties(fake_${folder} PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
endfunction()
jobwarden_fake_nvml(nvml)
jobwarden_fake_nvml(nvml_minimal FAKE_NVML_MINIMAL)

add_library(fake_cuda SHARED fakes/cuda.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cuda)

add_library(fake_system SHARED fakes/system.cpp)
target_link_libraries(fake_system PRIVATE ${CMAKE_DL_LIBS})

file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*_targets.cpp)
add_library(fuzz_targets STATIC ${fuzz_targets})
target_link_libraries(fuzz_targets PUBLIC jobwarden_cli PRIVATE ZLIB::ZLIB)
target_compile_options(fuzz_targets PRIVATE -O0)

set(test_environment
    JOBWARDEN_TEST_PROGRAM=$<TARGET_FILE:jobwarden>
    JOBWARDEN_TEST_FAKES=${CMAKE_CURRENT_BINARY_DIR}
    JOBWARDEN_TEST_CPP_EXAMPLE=$<TARGET_FILE:train>
    PYTHONPATH=${PROJECT_BINARY_DIR}/python
    PYTHONDONTWRITEBYTECODE=1)

function(jobwarden_pytest name)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 1500)
endfunction()

if(JOBWARDEN_FUZZ)
  add_executable(fuzz fuzz/main.cpp)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  # A function of main.cpp runs before the sanitizer has started.
  target_compile_options(jobwarden PRIVATE -fno-sanitize=all -Wno-unknown-attributes)
  include(threads.cmake)
  return()
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS */*_test.cpp)
add_executable(unit_tests ${unit_tests})
target_link_libraries(unit_tests PRIVATE fuzz_targets GTest::gmock GTest::gtest_main rapidcheck)
target_include_directories(unit_tests PRIVATE .)
target_compile_definitions(unit_tests PRIVATE JOBWARDEN_DOCS="${PROJECT_SOURCE_DIR}/docs"
                           JOBWARDEN_FUZZ_FINDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/found")
# They take longer to optimise than to run.
target_compile_options(unit_tests PRIVATE -O0)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20260105 max_success=10000")

if(JOBWARDEN_SANITIZE)
  # The plain build tries the properties in depth. Here they only have to reach each line.
  set_tests_properties(unit PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20260105 max_success=1000")
  include(sanitized.cmake)
  return()
endif()
# They mostly wait. Each file stays with one worker, because its tests may share a server.
jobwarden_pytest(program --numprocesses=6 --dist=loadfile
                 --ignore=tests/frameworks --ignore=tests/install tests)
jobwarden_pytest(frameworks tests/frameworks)
# What pytest returns when every module was skipped, as these are without PyTorch.
set_tests_properties(frameworks PROPERTIES SKIP_RETURN_CODE 5)
