# Each example that has a main() is built from the headers alone, as a user would, and run by ctest.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  file(STRINGS "${source}" main_function REGEX "^int main\\(")
  if(main_function)
    cmake_path(GET source STEM name)
    add_executable(example_${name} "${source}")
    target_link_libraries(example_${name} PRIVATE hornbeam::hornbeam hornbeam_warnings)
    add_test(NAME example_${name} COMMAND example_${name})
  endif()
endforeach()
