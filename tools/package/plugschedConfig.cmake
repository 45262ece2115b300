# plugsched::abi and plugsched::sdk are the headers for a plugin in C and in C++, and need nothing.
# plugsched::plugsched is the program. plugsched::framework is the library, with the test driver; it
# is the component "framework", and is there if C++ is enabled and Abseil, toml++ and zlib are found.
include(${CMAKE_CURRENT_LIST_DIR}/plugschedSdkTargets.cmake)

set(plugsched_framework_FOUND FALSE)
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(Threads QUIET)
  find_package(absl QUIET)
  find_package(tomlplusplus QUIET)
  find_package(ZLIB QUIET)
  if(Threads_FOUND AND absl_FOUND AND tomlplusplus_FOUND AND ZLIB_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/plugschedFrameworkTargets.cmake)
    set(plugsched_framework_FOUND TRUE)
  endif()
endif()

if(plugsched_FIND_REQUIRED_framework AND NOT plugsched_framework_FOUND)
  set(plugsched_FOUND FALSE)
  set(plugsched_NOT_FOUND_MESSAGE "its library needs C++, Abseil, toml++ and zlib")
endif()
