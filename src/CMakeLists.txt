# Every file that is not C++ is text that the program carries.
file(GLOB_RECURSE texts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*/*)
list(FILTER texts INCLUDE REGEX "\\.(1|bash|css|fish|js|sql|toml|zsh)$")
foreach(text IN LISTS texts)
  jobwarden_embed(${text})
endforeach()
jobwarden_embed_uplot()

# .ci/layers.py holds the includes to these USES, and these to the table in docs/architecture.md.
jobwarden_module(base/core PUBLIC fmt::fmt tl::expected PRIVATE PkgConfig::utf8proc)
jobwarden_module(base/calendar USES core PRIVATE absl::time)
jobwarden_module(base/os USES core PUBLIC Threads::Threads cereal::cereal PRIVATE ${CMAKE_DL_LIBS})

jobwarden_module(model/job USES core)
jobwarden_module(model/samples USES job PRIVATE muparser::muparser tomlplusplus::tomlplusplus)
jobwarden_module(model/spool USES os samples PRIVATE ZLIB::ZLIB)

jobwarden_module(node/process USES os)
jobwarden_module(node/gpu USES os samples)
jobwarden_module(node/sources USES process samples PRIVATE tomlplusplus::tomlplusplus)
jobwarden_module(node/probe USES gpu sources spool)
jobwarden_module(node/power USES gpu process)

jobwarden_module(guard/policy USES probe)
jobwarden_module(guard/relaunch USES policy)
jobwarden_module(guard/supervisor USES power relaunch)

jobwarden_module(analysis/input USES calendar os
                 PRIVATE nlohmann_json::nlohmann_json PkgConfig::rapidjson PkgConfig::zstd ZLIB::ZLIB)
jobwarden_module(analysis/import USES input spool PRIVATE nlohmann_json::nlohmann_json)
jobwarden_module(analysis/fetch USES import)
target_include_directories(jobwarden_fetch SYSTEM PRIVATE ${libcurl_INCLUDE_DIRS})
jobwarden_module(analysis/aggregate USES samples)
jobwarden_module(analysis/findings USES samples PRIVATE tomlplusplus::tomlplusplus)
jobwarden_module(analysis/report USES calendar os samples PRIVATE nlohmann_json::nlohmann_json)

jobwarden_module(storage/sql USES os PRIVATE SQLite3::SQLite3)
target_include_directories(jobwarden_sql SYSTEM PRIVATE ${libpq_INCLUDE_DIRS})
jobwarden_module(storage/store USES calendar spool sql)
jobwarden_module(storage/cluster_store USES store)
jobwarden_module(storage/shipping USES cluster_store)

jobwarden_module(cluster/scheduler USES input store PRIVATE nlohmann_json::nlohmann_json)
jobwarden_module(cluster/agent USES aggregate power scheduler shipping sources)
jobwarden_module(cluster/publish USES cluster_store report scheduler)
jobwarden_module(cluster/worker USES aggregate fetch findings publish shipping sources)

jobwarden_module(app/query USES findings publish)
jobwarden_module(app/run USES agent aggregate findings report supervisor)
jobwarden_module(app/steer USES run)
jobwarden_module(app/recordings USES aggregate fetch findings store)
jobwarden_module(app/people USES worker)
jobwarden_module(app/doctor USES agent report supervisor PRIVATE nlohmann_json::nlohmann_json)

jobwarden_module(front/web USES query)
target_include_directories(jobwarden_web SYSTEM PRIVATE ${microhttpd_INCLUDE_DIRS})
jobwarden_module(front/cli USES doctor people recordings steer web worker
                 PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
jobwarden_module(front/library USES supervisor)
target_include_directories(jobwarden_library PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(jobwarden_cli PRIVATE JOBWARDEN_VERSION="${PROJECT_VERSION}")

add_executable(jobwarden front/cli/main.cpp)
target_link_libraries(jobwarden PRIVATE jobwarden_cli)
if(JOBWARDEN_SANITIZE)
  # Relocating the sanitizers' tables slows every start.
  target_link_options(jobwarden PRIVATE -no-pie)
endif()
set_target_properties(jobwarden PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The trainer's side is headers alone.
add_library(jobwarden_checkpoint INTERFACE)
add_library(jobwarden::checkpoint ALIAS jobwarden_checkpoint)
target_include_directories(jobwarden_checkpoint INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(jobwarden_checkpoint INTERFACE cxx_std_20)

# The public library exports the API alone, and finds the program relative to its own file.
add_library(libjobwarden SHARED $<TARGET_OBJECTS:jobwarden_library>)
add_library(jobwarden::jobwarden ALIAS libjobwarden)
add_dependencies(libjobwarden jobwarden)
target_link_libraries(libjobwarden PRIVATE jobwarden_supervisor)
target_link_options(libjobwarden PRIVATE LINKER:--exclude-libs,ALL)
target_link_libraries(libjobwarden INTERFACE jobwarden_checkpoint)
set_target_properties(jobwarden_library PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_target_properties(libjobwarden PROPERTIES OUTPUT_NAME jobwarden SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The man page and the completions come from the program's tables.
if(NOT (CMAKE_CROSSCOMPILING OR JOBWARDEN_SANITIZE OR JOBWARDEN_FUZZ))
  foreach(what man bash zsh fish)
    add_custom_command(TARGET jobwarden POST_BUILD VERBATIM
                       COMMAND $<TARGET_FILE:jobwarden> --generate ${what} > generated.${what})
  endforeach()
  set(JOBWARDEN_GENERATED ${CMAKE_CURRENT_BINARY_DIR}/generated PARENT_SCOPE)
endif()
