# Finds uPlot, which draws the charts of `report --html`, and sets JOBWARDEN_UPLOT_FOUND to its
# folder. Debian does not package it, so unless JOBWARDEN_UPLOT_DIR names a copy, npm fetches it.
set(JOBWARDEN_UPLOT_DIR "" CACHE PATH "An unpacked uplot package, with dist/ and LICENSE")

function(jobwarden_fetch_uplot folder)
  set(version 1.6.32)
  set(sha512 2883159c6ebccefbb95d751b0b82d010f9e1c0ec41b8bc96d401eda66e882935c89a46cb824332fa369b8cb8122cc6ac36e186cd09bf7a9ded3a4c93c6989023)
  set(archive ${folder}/uplot-${version}.tgz)
  find_program(NPM_PROGRAM npm)
  if(NOT EXISTS ${archive} AND NPM_PROGRAM)
    file(MAKE_DIRECTORY ${folder})
    execute_process(COMMAND ${NPM_PROGRAM} pack uplot@${version} --prefer-offline --ignore-scripts
                            --fetch-retries=0 --no-update-notifier --loglevel=error
                    WORKING_DIRECTORY ${folder} TIMEOUT 60 OUTPUT_QUIET)
  endif()
  if(NOT EXISTS ${archive})
    return()
  endif()
  file(SHA512 ${archive} found)
  if(NOT found STREQUAL sha512)
    file(REMOVE ${archive})
    message(FATAL_ERROR "uplot ${version} from npm does not have the expected SHA-512")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder})
endfunction()

if(JOBWARDEN_UPLOT_DIR)
  set(JOBWARDEN_UPLOT_FOUND ${JOBWARDEN_UPLOT_DIR})
else()
  jobwarden_fetch_uplot(${PROJECT_BINARY_DIR}/uplot)
  if(EXISTS ${PROJECT_BINARY_DIR}/uplot/package/LICENSE)
    set(JOBWARDEN_UPLOT_FOUND ${PROJECT_BINARY_DIR}/uplot/package)
  else()
    message(WARNING "npm is missing or could not fetch uPlot, so HTML reports will have no charts. "
                    "JOBWARDEN_UPLOT_DIR can name a copy.")
  endif()
endif()

# As jobwarden_embed: #include "uplot/<file name>.inc". The text is empty without uPlot.
function(jobwarden_embed_uplot)
  foreach(path dist/uPlot.iife.min.js dist/uPlot.min.css LICENSE)
    set(text "")
    if(JOBWARDEN_UPLOT_FOUND)
      file(READ ${JOBWARDEN_UPLOT_FOUND}/${path} text)
    endif()
    cmake_path(GET path FILENAME name)
    file(CONFIGURE OUTPUT uplot/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  endforeach()
endfunction()
