# What `cmake --install` and pip put where. The folders are not GNUInstallDirs': the library has to
# find the program in ../bin.

function(jobwarden_install_generated share)
  if(NOT JOBWARDEN_GENERATED)
    return()
  endif()
  install(FILES ${JOBWARDEN_GENERATED}.man DESTINATION ${share}/man/man1 RENAME jobwarden.1)
  install(FILES ${JOBWARDEN_GENERATED}.bash DESTINATION ${share}/bash-completion/completions
          RENAME jobwarden)
  install(FILES ${JOBWARDEN_GENERATED}.zsh DESTINATION ${share}/zsh/site-functions RENAME _jobwarden)
  install(FILES ${JOBWARDEN_GENERATED}.fish DESTINATION ${share}/fish/vendor_completions.d
          RENAME jobwarden.fish)
endfunction()

# Libraries from conda or from modules are then found without LD_LIBRARY_PATH.
set_target_properties(jobwarden libjobwarden PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  set_target_properties(_native PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  # The module finds its keeper and probe in the program beside it.
  install(TARGETS _native jobwarden DESTINATION jobwarden)
  jobwarden_install_generated(${SKBUILD_DATA_DIR}/share)
  return()
endif()

install(TARGETS jobwarden RUNTIME DESTINATION bin)
jobwarden_install_generated(share)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE NOTICE README.md
        DESTINATION share/doc/jobwarden)
install(DIRECTORY docs examples DESTINATION share/doc/jobwarden
        PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)

set_target_properties(libjobwarden PROPERTIES EXPORT_NAME jobwarden)
set_target_properties(jobwarden_checkpoint PROPERTIES EXPORT_NAME checkpoint)
install(TARGETS libjobwarden jobwarden_checkpoint EXPORT jobwarden LIBRARY DESTINATION lib)
install(DIRECTORY include/jobwarden DESTINATION include)
install(EXPORT jobwarden NAMESPACE jobwarden:: DESTINATION lib/cmake/jobwarden
        FILE jobwardenConfig.cmake)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(jobwardenConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/jobwardenConfigVersion.cmake DESTINATION lib/cmake/jobwarden)

install(SCRIPT cmake/InstallIntegrations.cmake)
