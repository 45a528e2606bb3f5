cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(jobwarden ${WANTED_VERSION} REQUIRED)

add_executable(supervise supervise.cpp)
target_link_libraries(supervise PRIVATE jobwarden::jobwarden)

add_executable(promised_api promised_api.cpp)
target_link_libraries(promised_api PRIVATE jobwarden::jobwarden jobwarden::checkpoint)
