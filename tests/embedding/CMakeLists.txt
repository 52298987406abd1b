# A stranger's project that holds Hornbeam as a folder. tests/python/test_embedding.py builds it.
cmake_minimum_required(VERSION 3.21)
project(trainer CXX)

add_subdirectory(../.. hornbeam)

add_executable(trainer main.cpp models.cpp)
target_link_libraries(trainer PRIVATE hornbeam::hornbeam)
