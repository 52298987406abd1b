set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
hornbeam_find_or_fetch(benchmark https://github.com/google/benchmark.git v1.9.4 libbenchmark-dev)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hornbeam_bench ${sources})
target_link_libraries(hornbeam_bench
  PRIVATE hornbeam::compiled hornbeam_warnings benchmark::benchmark_main)
