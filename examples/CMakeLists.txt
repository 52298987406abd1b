# Each example that has a main() is built, and run by ctest.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  file(STRINGS "${source}" main_function REGEX "^int main\\(")
  if(main_function)
    cmake_path(GET source STEM name)
    add_executable(example_${name} "${source}")
    target_link_libraries(example_${name} PRIVATE hornbeam::compiled hornbeam_warnings)
    # They take far longer to optimise than to run.
    target_compile_options(example_${name} PRIVATE -O0 -Wconversion)
    add_test(NAME example_${name} COMMAND example_${name})
  endif()
endforeach()
