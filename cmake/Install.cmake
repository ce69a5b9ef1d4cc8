# Installs the headers and a package that can be moved. It finds libtorch when it is used, not now.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/syncless)
configure_package_config_file(cmake/synclessConfig.cmake.in synclessConfig.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(synclessConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(DIRECTORY include/syncless TYPE INCLUDE)
install(FILES cmake/synclessTargets.cmake ${PROJECT_BINARY_DIR}/synclessConfig.cmake
              ${PROJECT_BINARY_DIR}/synclessConfigVersion.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME syncless-${PROJECT_VERSION})
  include(CPack)
endif()
