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

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_tests})
target_link_libraries(unit_tests PRIVATE jobwarden_cli GTest::gmock GTest::gtest_main rapidcheck)
target_compile_definitions(unit_tests PRIVATE JOBWARDEN_DOCS="${PROJECT_SOURCE_DIR}/docs")
# They take longer to optimise than to run.
target_compile_options(unit_tests PRIVATE -O0)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20260105 max_success=10000")

set(test_environment
    JOBWARDEN_TEST_PROGRAM=$<TARGET_FILE:jobwarden>
    JOBWARDEN_TEST_FAKES=${CMAKE_CURRENT_BINARY_DIR}
    JOBWARDEN_TEST_CPP_EXAMPLE=$<TARGET_FILE:train>
    PYTHONPATH=${PROJECT_BINARY_DIR}/python
    PYTHONDONTWRITEBYTECODE=1)

function(jobwarden_pytest folder)
  add_test(NAME ${folder} COMMAND ${Python_EXECUTABLE} -m pytest -q ${ARGN} tests/${folder}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 1500)
endfunction()
# These mostly wait.
jobwarden_pytest(e2e --numprocesses=3)
# Under the sanitizers Slurm is left out: it starves on two cores, and the other tests run the same
# code of ours.
jobwarden_pytest(cluster --numprocesses=3 --dist=loadfile
                 --ignore=tests/cluster/$<IF:$<BOOL:${JOBWARDEN_SANITIZE}>,test_slurm.py,none>)
jobwarden_pytest(library)
jobwarden_pytest(trainers)
jobwarden_pytest(frameworks)
# What pytest returns when every module was skipped, as these are without PyTorch.
set_tests_properties(frameworks PROPERTIES SKIP_RETURN_CODE 5)

if(JOBWARDEN_SANITIZE)
  # Python was not built with ASan, which has to be loaded first and would report Python's leaks.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(TEST library APPEND PROPERTY ENVIRONMENT
               LD_PRELOAD=${asan}:libstdc++.so.6 LSAN_OPTIONS=detect_leaks=0)
endif()
