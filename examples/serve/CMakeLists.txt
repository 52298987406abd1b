cmake_minimum_required(VERSION 3.21)
project(serve CXX)

set(HORNBEAM_USE_OPENMP OFF)
find_package(hornbeam CONFIG REQUIRED)

add_executable(serve serve.cpp)
target_link_libraries(serve PRIVATE hornbeam::hornbeam)
