# Finds libtorch and nlohmann_json, as the interface targets torchbook_torch and torchbook_json.
#
# Torch's own CMake package is used if the project has already loaded it. It is not loaded from
# here, because for pip's default build it demands a CUDA toolkit even of a program that uses none.

# The folder that holds the Python package `name`: beside torchbook, or else where Python finds it.
function(_torchbook_locate root name result)
  cmake_path(REPLACE_FILENAME root "${name}" OUTPUT_VARIABLE folder)
  if(NOT IS_DIRECTORY "${folder}/include")
    find_program(Python3_EXECUTABLE NAMES python3 python NAMES_PER_DIR NO_CMAKE_PATH)
    execute_process(
      COMMAND "${Python3_EXECUTABLE}" -c
              "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
      OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

function(_torchbook_find_dependencies root problem)
  set(${problem} "" PARENT_SCOPE)
  set(api torch/csrc/api/include)
  set(torch_includes "")
  set(json_includes "")

  if(TARGET torch)
    set(torch_libraries torch)
    set(roots "${TORCH_INSTALL_PREFIX}")
    set(folder "${TORCH_INSTALL_PREFIX}/lib")
  else()
    if(NOT TORCHBOOK_TORCH_ROOT)
      _torchbook_locate("${root}" torch TORCHBOOK_TORCH_ROOT)
    endif()
    set(lib "${TORCHBOOK_TORCH_ROOT}/lib/${CMAKE_SHARED_LIBRARY_PREFIX}")
    set(suffix "${CMAKE_SHARED_LIBRARY_SUFFIX}")
    if(NOT TORCHBOOK_TORCH_ROOT OR NOT EXISTS "${lib}torch_cpu${suffix}")
      string(CONCAT text "torchbook needs libtorch, and found none in '${TORCHBOOK_TORCH_ROOT}'. "
        "Activate the environment that has torch, or set TORCHBOOK_TORCH_ROOT to a libtorch folder.")
      set(${problem} "${text}" PARENT_SCOPE)
      return()
    endif()
    # The wheel keeps everything inside the package; conda links to the environment's own folders.
    file(REAL_PATH "${lib}torch_cpu${suffix}" torch_cpu)
    file(REAL_PATH "${lib}c10${suffix}" c10)
    cmake_path(GET torch_cpu PARENT_PATH folder)
    cmake_path(GET folder PARENT_PATH prefix)
    set(roots "${TORCHBOOK_TORCH_ROOT}" "${prefix}")
    set(torch_libraries "${torch_cpu}" "${c10}")
    # libtorch under conda was built for conda's C++ runtime, which may be newer than the system's.
    if(EXISTS "${folder}/libstdc++.so.6")
      list(APPEND torch_libraries "${folder}/libstdc++.so.6")
    endif()
  endif()
  foreach(candidate IN LISTS roots)
    if(IS_DIRECTORY "${candidate}/include/${api}")
      list(APPEND torch_includes "${candidate}/include" "${candidate}/include/${api}")
    endif()
  endforeach()

  if(TARGET nlohmann_json::nlohmann_json)
    set(json_libraries nlohmann_json::nlohmann_json)
  else()
    set(json_libraries "")
    _torchbook_locate("${root}" nlohmann_json package)
    find_path(TORCHBOOK_JSON_INCLUDE_DIR nlohmann/json.hpp
      HINTS ${torch_includes} "${package}/include")
    if(NOT TORCHBOOK_JSON_INCLUDE_DIR)
      string(CONCAT text "torchbook needs <nlohmann/json.hpp>, and did not find it. "
        "Run 'pip install nlohmann-json', or set TORCHBOOK_JSON_INCLUDE_DIR.")
      set(${problem} "${text}" PARENT_SCOPE)
      return()
    endif()
    set(json_includes "${TORCHBOOK_JSON_INCLUDE_DIR}")
  endif()

  # The headers of an imported target count as system headers, so they raise no warnings.
  find_package(Threads REQUIRED)
  add_library(torchbook_torch INTERFACE IMPORTED GLOBAL)
  target_include_directories(torchbook_torch INTERFACE ${torch_includes})
  target_link_libraries(torchbook_torch INTERFACE ${torch_libraries} ${CMAKE_THREAD_LIBS_INIT})
  # Before 2.13, torch exports templates whose symbols clang 18 began to spell unlike g++.
  foreach(candidate IN LISTS torch_includes)
    if(EXISTS "${candidate}/torch/headeronly/version.h" AND NOT APPLE)
      file(STRINGS "${candidate}/torch/headeronly/version.h" old REGEX "VERSION_MINOR 1[012]$")
      if(old AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER 17)
        target_compile_options(torchbook_torch INTERFACE -fclang-abi-compat=17)
      endif()
    endif()
  endforeach()
  # CMake removes its own run paths from an installed program, and leaves this one.
  if(NOT CMAKE_SKIP_RPATH AND NOT CMAKE_SKIP_INSTALL_RPATH AND NOT DEFINED CMAKE_INSTALL_RPATH)
    target_link_options(torchbook_torch INTERFACE "LINKER:-rpath,${folder}")
  endif()
  add_library(torchbook_json INTERFACE IMPORTED GLOBAL)
  target_include_directories(torchbook_json INTERFACE ${json_includes})
  target_link_libraries(torchbook_json INTERFACE ${json_libraries})
endfunction()
