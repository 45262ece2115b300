# find_package(plugsched) reads this file, and defines these targets:
#
#   plugsched::abi        the headers for a plugin in C
#   plugsched::sdk        the headers for a plugin in C++
#   plugsched::plugsched  the program
#   plugsched::framework  the library, with the test driver
#
# The first three have no dependencies. The library is the component "framework". It is defined only
# if C++ is enabled and the libraries below are found.
include(${CMAKE_CURRENT_LIST_DIR}/plugschedSdkTargets.cmake)

set(plugsched_framework_FOUND FALSE)
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(Threads QUIET)
  find_package(absl QUIET)
  find_package(tomlplusplus QUIET)
  find_package(ZLIB QUIET)
  # No installed header includes these two libraries' headers, so only their run-time files are needed.
  find_library(PLUGSCHED_LIBARCHIVE NAMES archive libarchive.so.13)
  find_library(PLUGSCHED_UTF8PROC NAMES utf8proc libutf8proc.so.2 libutf8proc.so.3)
  set(plugsched_missing)
  foreach(need Threads_FOUND absl_FOUND tomlplusplus_FOUND ZLIB_FOUND
               PLUGSCHED_LIBARCHIVE PLUGSCHED_UTF8PROC)
    if(NOT ${need})
      string(REGEX REPLACE "^PLUGSCHED_|_FOUND$" "" need ${need})
      string(TOLOWER "; ${need} was not found" need)
      string(APPEND plugsched_missing "${need}")
    endif()
  endforeach()
  if(NOT plugsched_missing)
    include(${CMAKE_CURRENT_LIST_DIR}/plugschedFrameworkTargets.cmake)
    set_property(TARGET plugsched::plugsched_base APPEND PROPERTY
                 INTERFACE_LINK_LIBRARIES ${PLUGSCHED_LIBARCHIVE} ${PLUGSCHED_UTF8PROC})
    set(plugsched_framework_FOUND TRUE)
  endif()
endif()

if(plugsched_FIND_REQUIRED_framework AND NOT plugsched_framework_FOUND)
  set(plugsched_FOUND FALSE)
  set(plugsched_NOT_FOUND_MESSAGE
      "its library needs C++, Abseil, toml++, zlib, libarchive and utf8proc${plugsched_missing}")
endif()
