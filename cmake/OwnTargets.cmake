# Settings for the targets that Hornbeam compiles itself. None of them reaches a user's project.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_library(hornbeam_warnings INTERFACE)
target_compile_options(hornbeam_warnings INTERFACE
  -Wall -Wextra -Wpedantic $<$<BOOL:${HORNBEAM_WERROR}>:-Werror>)

# Uses an installed copy of a package, or else builds it from its repository.
macro(hornbeam_find_or_fetch package repository tag debian_package)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    message(STATUS "Fetching ${package}. To build offline, install it (Debian: ${debian_package}).")
    include(FetchContent)
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON)
    FetchContent_MakeAvailable(${package})
  endif()
endmacro()
