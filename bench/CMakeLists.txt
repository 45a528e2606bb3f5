add_executable(jobwarden-bench tool/main.cpp tool/made_up_node.cpp)
target_link_libraries(jobwarden-bench PRIVATE jobwarden_agent)
add_library(software_pmu MODULE tool/software_pmu.cpp)
target_link_libraries(software_pmu PRIVATE ${CMAKE_DL_LIBS})
