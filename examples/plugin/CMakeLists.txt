cmake_minimum_required(VERSION 3.21)
project(losses CXX)

find_package(hornbeam CONFIG REQUIRED)

add_library(losses MODULE gamma.cpp losses.cpp)
target_link_libraries(losses PRIVATE hornbeam::hornbeam)
target_compile_options(losses PRIVATE -fno-math-errno -fno-trapping-math)
set_target_properties(losses PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
