# What `cmake --install` writes. Every path in it is relative, so it may be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(private_folder ${CMAKE_INSTALL_LIBDIR}/weft)
get_property(private_libraries GLOBAL PROPERTY weft_private_libraries)
install(TARGETS ${private_libraries} DESTINATION ${private_folder})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(weft_cli weft-run PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib}/weft)
install(TARGETS weft_cli weft-run)

install(TARGETS weft_public weft_io_public weft_runtime_public EXPORT weft
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
add_custom_target(weft_installed)
add_dependencies(weft_installed ${private_libraries} weft_cli weft-run weft_share
                 weft_public weft_io_public weft_runtime_public)

install(DIRECTORY frontend/include/ runtime/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(EXPORT weft NAMESPACE weft:: FILE weftTargets.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(weftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/weftConfig.cmake ${PROJECT_BINARY_DIR}/weftConfigVersion.cmake
        DESTINATION ${cmake_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(weft_install_pkg_config name description libraries)
  configure_file(cmake/weft.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
weft_install_pkg_config(weft "${PROJECT_DESCRIPTION}" "-lweft -lweft_io -lweft_runtime")
weft_install_pkg_config(weft-runtime "Weft's C API, and what runs compiled models" -lweft_runtime)

# The .deb. dpkg-shlibdeps finds the packages that its files link. Weft loads
# libarchive only when it first reads an archive.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Weft authors")
set(CPACK_PACKAGE_DESCRIPTION
  "The weft and weft-run programs, the C++ and C libraries, and their headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, libarchive13, libdlpack-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "dataset-fashion-mnist, openmpi-bin")
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()
