find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED HINTS "${Python_SITELIB}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# NO_EXTRAS leaves out link-time optimisation, which would redo all the work on every rebuild.
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE hornbeam::compiled hornbeam_warnings)

# Sources that use the same headers are compiled together, so that the grower, say, is compiled once.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP criteria)
set_source_files_properties(estimands.cpp growth.cpp survival.cpp PROPERTIES UNITY_GROUP training)
set_source_files_properties(exchange.cpp explain.cpp model.cpp model_file.cpp
  PROPERTIES UNITY_GROUP models)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION .)
endif()
