# Run by CPack: moves the staged files to where Debian looks for them.

set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/../90-jobwarden.preset"
     DESTINATION "${usr}/lib/systemd/system-preset" NO_SOURCE_PERMISSIONS)
file(RENAME "${usr}/share/jobwarden/systemd" "${usr}/lib/systemd/system")
file(RENAME "${usr}/share/zsh/site-functions" "${usr}/share/zsh/vendor-completions")
execute_process(COMMAND gzip -9n "${usr}/share/man/man1/jobwarden.1" COMMAND_ERROR_IS_FATAL ANY)

set(doc "${usr}/share/doc/jobwarden")
file(COPY_FILE "${doc}/NOTICE" "${doc}/copyright")
file(APPEND "${doc}/copyright"
     "\nOn Debian, the Apache License is also in /usr/share/common-licenses/Apache-2.0.\n")
