# Installing, the .deb and the tarball. Nothing installed names its prefix, so a tree can be moved.
install(TARGETS muster)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Muster authors")
set(CPACK_PACKAGE_DESCRIPTION
  "Starts a parallel program on one host or thousands, wires its ranks together
through PMIx, PMI-1 or PMI-2, forwards their input and output, and cleans up.")
set(CPACK_PACKAGE_FILE_NAME muster-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are loaded or run only by a job that needs them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libpmix2, libssl3, libdw1, openssh-client")
include(CPack)
