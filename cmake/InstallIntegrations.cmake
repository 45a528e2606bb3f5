# Runs at install time, when the prefix is known: installs the hooks and units with it in the place
# of the /usr/local that they name.

cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
string(REGEX REPLACE "/$" "" prefix "${prefix}")
set(integrations "${CMAKE_CURRENT_LIST_DIR}/../integrations")
file(GLOB paths LIST_DIRECTORIES false RELATIVE "${integrations}" "${integrations}/*/*")

foreach(path IN LISTS paths)
  cmake_path(GET path PARENT_PATH folder)
  set(installed "$ENV{DESTDIR}${prefix}/share/jobwarden/${path}")
  set(type FILE)
  # Each file has it in double quotes, within which its language gives these a meaning.
  string(REGEX REPLACE [[(["\])]] [[\\\1]] quoted "${prefix}")
  if(folder STREQUAL "slurm")
    set(type PROGRAM)
    string(REGEX REPLACE "([$`])" [[\\\1]] quoted "${quoted}")
  elseif(folder STREQUAL "systemd")
    string(REPLACE "%" "%%" quoted "${quoted}")
  endif()
  # A file of the same age would pass for up to date.
  file(REMOVE "${installed}")
  file(INSTALL "${integrations}/${path}" DESTINATION "${prefix}/share/jobwarden/${folder}" TYPE ${type})
  file(READ "${installed}" text)
  string(REPLACE "/usr/local" "${quoted}" text "${text}")
  file(WRITE "${installed}" "${text}")
endforeach()
