add_executable(supervise supervise.cpp)
target_link_libraries(supervise PRIVATE jobwarden::jobwarden)

# The checkpoint helper is a header alone.
add_executable(train train.cpp)
target_link_libraries(train PRIVATE jobwarden::checkpoint)
