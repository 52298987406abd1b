# The target hornbeam_header_check compiles each header alone, to prove that it includes what it
# uses. It is not part of the default build.

add_library(hornbeam_header_check OBJECT EXCLUDE_FROM_ALL)
target_link_libraries(hornbeam_header_check PRIVATE hornbeam::hornbeam hornbeam_warnings)
target_compile_options(hornbeam_header_check PRIVATE -O0)
set_target_properties(hornbeam_header_check PROPERTIES UNITY_BUILD OFF)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include" include/*.hpp)
foreach(header IN LISTS headers)
  set(source "${PROJECT_BINARY_DIR}/header_check/${header}.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "#include <${header}>\n")
  target_sources(hornbeam_header_check PRIVATE "${source}")
endforeach()
