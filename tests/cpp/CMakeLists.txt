set(INSTALL_GTEST OFF)
hornbeam_find_or_fetch(GTest https://github.com/google/googletest.git v1.17.0 libgtest-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(hornbeam_tests ${sources})
target_include_directories(hornbeam_tests PRIVATE .)
target_link_libraries(hornbeam_tests PRIVATE hornbeam::compiled hornbeam_warnings GTest::gtest_main)
# The tests take longer to compile than to run, and each would compile the library again.
set_target_properties(hornbeam_tests PROPERTIES UNITY_BUILD ON)
target_compile_options(hornbeam_tests PRIVATE -O1)

include(GoogleTest)
gtest_discover_tests(hornbeam_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
