# The built-in criteria and splitters, instantiated once for all that Hornbeam builds.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hornbeam_compiled STATIC EXCLUDE_FROM_ALL ${sources})
add_library(hornbeam::compiled ALIAS hornbeam_compiled)
set_target_properties(hornbeam_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(hornbeam_compiled PUBLIC HORNBEAM_PRECOMPILED)
# The headers' pragma gives the same bits, but GCC inlines less across it.
target_compile_options(hornbeam_compiled PUBLIC -ffp-contract=off)
# No result changes, but a square root vectorises.
target_compile_options(hornbeam_compiled PUBLIC -fno-math-errno)
target_link_libraries(hornbeam_compiled PUBLIC hornbeam::hornbeam PRIVATE hornbeam_warnings)
