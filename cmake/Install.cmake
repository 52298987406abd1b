# Installs the headers and a relocatable package for find_package(hornbeam CONFIG).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/hornbeam")
set(version_file "${PROJECT_BINARY_DIR}/hornbeamConfigVersion.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/hornbeam DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}" COMPONENT headers)
install(TARGETS hornbeam EXPORT hornbeamTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT hornbeamTargets NAMESPACE hornbeam:: DESTINATION "${package_dir}" COMPONENT package)
install(FILES cmake/hornbeamConfig.cmake "${version_file}"
  DESTINATION "${package_dir}" COMPONENT package)
