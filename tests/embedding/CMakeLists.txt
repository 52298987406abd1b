# A stranger's project that holds Hornbeam as a folder. tests/python/test_embedding.py builds it.
cmake_minimum_required(VERSION 3.21)
project(trainer CXX)

add_subdirectory(../.. hornbeam)

add_library(models OBJECT models.cpp)
target_link_libraries(models PRIVATE hornbeam::hornbeam)

# This part is compiled without OpenMP. The linker keeps the first copy of what both parts define.
add_library(main OBJECT main.cpp)
target_include_directories(main PRIVATE ../../include)
target_compile_features(main PRIVATE cxx_std_20)

add_executable(trainer $<TARGET_OBJECTS:models> $<TARGET_OBJECTS:main>)
add_executable(trainer_reversed $<TARGET_OBJECTS:main> $<TARGET_OBJECTS:models>)
target_link_libraries(trainer PRIVATE hornbeam::hornbeam)
target_link_libraries(trainer_reversed PRIVATE hornbeam::hornbeam)
