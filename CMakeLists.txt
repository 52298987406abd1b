cmake_minimum_required(VERSION 3.21...4.1)

# pyproject.toml reads the version from this line.
project(hornbeam VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "Hornbeam needs GCC or Clang. On Windows, use Ninja and set CXX=clang++.")
endif()

option(HORNBEAM_USE_OPENMP "Use OpenMP: where the compiler has it, and always for the Python module" ON)
option(HORNBEAM_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})
option(HORNBEAM_BUILD_PYTHON "Build the Python module hornbeam._core" OFF)
option(HORNBEAM_BUILD_TESTS "Build the C++ tests" OFF)
option(HORNBEAM_BUILD_EXAMPLES "Build the C++ examples" OFF)
option(HORNBEAM_BUILD_BENCHMARKS "Build the C++ benchmarks" OFF)
option(HORNBEAM_WERROR "Treat warnings in Hornbeam's own targets as errors" OFF)

add_library(hornbeam INTERFACE)
add_library(hornbeam::hornbeam ALIAS hornbeam)
target_include_directories(hornbeam INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(hornbeam INTERFACE cxx_std_20)

find_package(Threads REQUIRED)
target_link_libraries(hornbeam INTERFACE Threads::Threads)

if(HORNBEAM_USE_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    # Not exported: the installed package looks for OpenMP again, with its user's compiler.
    target_link_libraries(hornbeam INTERFACE "$<BUILD_INTERFACE:OpenMP::OpenMP_CXX>")
  elseif(HORNBEAM_BUILD_PYTHON)
    message(FATAL_ERROR [[
The compiler has no OpenMP, so Hornbeam would use one core. Install it, and build again:
  Debian or Ubuntu, with Clang:  apt install libomp-dev
  Fedora, with Clang:            dnf install libomp-devel
  macOS:                         brew install libomp; export OpenMP_ROOT="$(brew --prefix libomp)"
Or, to build for one core all the same, pass this option to pip install:
  --config-settings=cmake.define.HORNBEAM_USE_OPENMP=OFF]])
  endif()
endif()

if(HORNBEAM_INSTALL)
  include(cmake/Install.cmake)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(cmake/OwnTargets.cmake)
include(cmake/HeaderCheck.cmake)
enable_testing()

add_subdirectory(src)
if(HORNBEAM_BUILD_PYTHON)
  add_subdirectory(bindings)
endif()
if(HORNBEAM_BUILD_TESTS)
  add_subdirectory(tests/cpp)
endif()
if(HORNBEAM_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(HORNBEAM_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
