# Defines torchbook::torchbook: Torchbook's C++ library, built from source inside your project.
#
#   find_package(torchbook REQUIRED)
#   target_link_libraries(app PRIVATE torchbook::torchbook)
#
# The target brings libtorch, nlohmann_json and C++20 with it. docs/cmake.md has the rest.

if(TARGET torchbook::torchbook)
  return()
endif()
if(CMAKE_VERSION VERSION_LESS 3.25)
  set(torchbook_FOUND FALSE)
  set(torchbook_NOT_FOUND_MESSAGE "torchbook needs CMake 3.25 or later, found ${CMAKE_VERSION}.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH _torchbook_root)
_torchbook_find_dependencies("${_torchbook_root}" torchbook_NOT_FOUND_MESSAGE)
if(torchbook_NOT_FOUND_MESSAGE)
  set(torchbook_FOUND FALSE)
  return()
endif()

file(GLOB_RECURSE _torchbook_sources CONFIGURE_DEPENDS "${_torchbook_root}/lib/*.cpp")
add_library(torchbook STATIC EXCLUDE_FROM_ALL ${_torchbook_sources})
add_library(torchbook::torchbook ALIAS torchbook)
target_compile_features(torchbook PUBLIC cxx_std_20)
target_include_directories(torchbook PUBLIC "${_torchbook_root}/include")
target_link_libraries(torchbook PUBLIC torchbook_torch torchbook_json)

# As one unit, torch's headers are parsed once and not once for each file.
set_target_properties(torchbook PROPERTIES
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  POSITION_INDEPENDENT_CODE ON
  CXX_SCAN_FOR_MODULES OFF)
