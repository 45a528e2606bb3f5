find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_native NO_EXTRAS native/module.cpp)
target_link_libraries(_native PRIVATE jobwarden_library)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(_native jobwarden)

if(SKBUILD)
  return()
endif()

# The same layout in the build tree, so that PYTHONPATH=build/python gives the whole package.
set(package ${CMAKE_CURRENT_BINARY_DIR}/jobwarden)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${PROJECT_BINARY_DIR}/jobwarden ${package}/jobwarden SYMBOLIC)
file(GLOB sources CONFIGURE_DEPENDS jobwarden/*)
list(FILTER sources EXCLUDE REGEX "__pycache__")
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
