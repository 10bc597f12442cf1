cmake_minimum_required(VERSION 3.10)
project(service CXX)
find_package(itt-top 0.1 REQUIRED)
# A project's parts may each ask for the package.
find_package(itt-top REQUIRED)

# The program reaches the standby stub only through a library of its own.
add_library(serving STATIC service.cpp)
target_link_libraries(serving PRIVATE itt-top::standby)
file(WRITE "${CMAKE_BINARY_DIR}/empty.cpp" "")
add_executable(service "${CMAKE_BINARY_DIR}/empty.cpp")
target_link_libraries(service serving)

add_executable(plain ../objects.cpp)
target_link_libraries(plain itt-top::stub)

install(TARGETS service plain DESTINATION bin)
