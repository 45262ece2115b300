cmake_minimum_required(VERSION 3.22)
project(plugsched VERSION 0.1.0 LANGUAGES C CXX)

set(PLUGSCHED_DEFAULT ule CACHE STRING "The scheduler that runs when none is named")
set(PLUGSCHED_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(PLUGSCHED_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
string(COMPARE EQUAL ${CMAKE_SYSTEM_NAME} Linux on_linux)
option(PLUGSCHED_LIVE "Build the verbs that work on real processes; they need Linux" ${on_linux})
option(PLUGSCHED_SCHED_EXT "Build the daemon's sched_ext driver; it needs clang and libbpf" OFF)
find_library(PLUGSCHED_LIBBPF bpf)
find_library(PLUGSCHED_LIBELF elf)
find_path(LIBBPF_INCLUDE_DIR bpf/btf.h)
if(LIBBPF_INCLUDE_DIR)
  # Version 1.0 of libbpf added this function. Ubuntu 22.04 has 0.5.
  file(STRINGS ${LIBBPF_INCLUDE_DIR}/bpf/btf.h libbpf_is_recent REGEX "btf__add_enum64\\(" LIMIT_COUNT 1)
  string(LENGTH "${libbpf_is_recent}" libbpf_is_recent)
endif()
include(CMakeDependentOption)
cmake_dependent_option(PLUGSCHED_BPF "Simulate sched_ext schedulers from their BPF objects" ON
                       "on_linux;PLUGSCHED_LIBBPF;libbpf_is_recent;PLUGSCHED_LIBELF" OFF)
option(PLUGSCHED_WERROR "Turn on the compiler's warnings, and treat them as errors" OFF)
option(PLUGSCHED_UNITY "Compile files in batches" ON)
set(PLUGSCHED_BATCH_SIZE 0 CACHE STRING "The most files in a batch; 0 makes each library one batch")
option(PLUGSCHED_ALONE "Compile every source file and header alone, to find missing includes" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-ffp-contract=off)
# g++ packs a few adjacent stores into a vector, which here takes more instructions than it saves.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
# A run spends little of its time in the code that reads files, plans studies and writes reports. With these
# options, that code takes a third less time to compile.
set(PLUGSCHED_QUICK_TO_COMPILE $<$<CONFIG:Release>:-O1>
    $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-fno-inline-functions-called-once>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # The batches are large, and g++ would otherwise spend a twentieth of its time collecting garbage.
  add_compile_options(--param=ggc-min-heapsize=1048576)
endif()
# Looking for warnings takes another twentieth, which someone who only wants to run the program can save.
if(PLUGSCHED_WERROR)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                      -Wno-missing-field-initializers -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 wrongly warns of overlapping memory in every "literal" + std::string that it optimises.
  add_compile_options(-Wno-restrict)
endif()
# libstdc++ 12's stable_sort calls a deprecated function, and Clang warns of that at every use.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
if(PLUGSCHED_SANITIZE)
  add_compile_options(-fsanitize=${PLUGSCHED_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/ignored.txt>)
  add_link_options(-fsanitize=${PLUGSCHED_SANITIZE})
endif()

find_package(absl REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
if(Boost_VERSION VERSION_LESS 1.81)
  # Otherwise these versions use std::unary_function, which libc++ has removed.
  add_compile_definitions($<$<CXX_COMPILER_ID:Clang,AppleClang>:BOOST_NO_CXX98_FUNCTION_BASE>)
endif()
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
# macOS has iconv in a library of its own. Elsewhere GNU libiconv's header, if it is installed, may hide the C library's.
find_library(PLUGSCHED_LIBICONV iconv)
# Homebrew keeps libarchive out of the usual folders, because macOS has one without headers.
if(APPLE AND NOT LibArchive_ROOT)
  set(LibArchive_ROOT /opt/homebrew/opt/libarchive /usr/local/opt/libarchive)
endif()
find_package(LibArchive REQUIRED)
find_library(PLUGSCHED_UTF8PROC utf8proc REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
include(tools/cmake/chart_js.cmake)
include(tools/cmake/bpf.cmake)
include(tools/cmake/embed.cmake)

# Parsing these headers would take half the time of a build, so they are precompiled.
set(PLUGSCHED_COMMON_HEADERS <algorithm> <chrono> <deque> <filesystem> <functional> <map> <set>
    <absl/container/flat_hash_map.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>)

# Compiling files in batches saves more than half the time of a build, and of clang-tidy.
set(CMAKE_UNITY_BUILD ${PLUGSCHED_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE ${PLUGSCHED_BATCH_SIZE})
if(PLUGSCHED_ALONE)
  set(CMAKE_UNITY_BUILD OFF)
endif()
add_subdirectory(framework)
if(PLUGSCHED_SCHED_EXT)
  add_subdirectory(framework/live/daemon/sched_ext)
endif()
add_subdirectory(tools)
# Ninja starts jobs in this order. The plugins are small, so they keep every CPU busy until the end.
add_subdirectory(schedulers)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tools/package)
endif()

# These links let the program in the build folder find the shipped files as an installed program does.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/plugsched)
foreach(folder configs schedulers)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/plugsched/${folder} SYMBOLIC)
endforeach()
if(PLUGSCHED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PLUGSCHED_ALONE)
  include(tools/cmake/alone.cmake)
endif()
