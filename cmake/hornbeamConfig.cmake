# Defines hornbeam::hornbeam. It uses OpenMP where your compiler has it, unless you set
# HORNBEAM_USE_OPENMP to OFF before find_package(hornbeam).

if(TARGET hornbeam::hornbeam)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/hornbeamTargets.cmake")

if(HORNBEAM_USE_OPENMP OR NOT DEFINED HORNBEAM_USE_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(hornbeam::hornbeam INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()
