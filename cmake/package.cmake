# What `cmake --install` installs, and the .deb that CPack makes of it.
include(GNUInstallDirs)

set(data ${CMAKE_INSTALL_DATADIR})
set(completion ${PROJECT_SOURCE_DIR}/cli/completion)

install(TARGETS plumb)
file(CREATE_LINK plumb ${PROJECT_BINARY_DIR}/kubectl-plumb SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-plumb TYPE BIN)

install(PROGRAMS ${completion}/kubectl_complete-plumb TYPE BIN)
install(FILES ${completion}/plumb.bash DESTINATION ${data}/bash-completion/completions RENAME plumb)
install(FILES ${completion}/plumb.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _plumb)
install(FILES ${completion}/plumb.fish DESTINATION ${data}/fish/vendor_completions.d)

install(DIRECTORY deploy/ DESTINATION ${data}/plumb)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md ARCHITECTURE.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Plumb project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Vertical Pod Autoscaler for Kubernetes")
set(CPACK_PACKAGE_DESCRIPTION
    "Learns what containers use, recommends requests, and applies them.\nHas the controller, its kubectl plugin and its Helm chart.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
