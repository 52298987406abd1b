find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED HINTS "${Python_SITELIB}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# NO_EXTRAS leaves out link-time optimisation, which would redo all the work on every rebuild.
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE hornbeam::compiled hornbeam_warnings)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION .)
endif()
