# One program, and one CTest test, for each folder of tests; each folder under schedulers/ counts.
find_package(doctest REQUIRED)

# Tests are many and run briefly, so they are built for the speed of the build.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_precompile_headers(test_support PRIVATE ${PLUGSCHED_COMMON_HEADERS} support/testing.h)
set_source_files_properties(support/main.cc PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(test_support
  PUBLIC doctest::doctest plugsched_framework plugsched_schedulers)
target_compile_definitions(test_support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BINARY_DIR="${PROJECT_BINARY_DIR}")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
if(NOT PLUGSCHED_SCHED_EXT)
  list(FILTER test_sources EXCLUDE REGEX /sched_ext/)
endif()
foreach(source IN LISTS test_sources)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER test_${folder} program)
  if(NOT TARGET ${program})
    add_executable(${program})
    target_link_libraries(${program} PRIVATE test_support)
    target_precompile_headers(${program} REUSE_FROM test_support)
    add_test(NAME ${folder} COMMAND ${program})
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()

add_dependencies(test_schedulers plugsched_plugin_files)
if(PLUGSCHED_SCHED_EXT)
  target_link_libraries(test_live_daemon_sched_ext PRIVATE plugsched_sched_ext)
endif()
add_executable(worker live/programs/worker.c)
target_link_libraries(worker PRIVATE Threads::Threads)
add_dependencies(test_support plugsched worker)

file(GLOB plugin_sources CONFIGURE_DEPENDS plugins/*.c plugins/*.cc
     ${PROJECT_SOURCE_DIR}/docs/tutorial/mine.cc)
foreach(source IN LISTS plugin_sources)
  cmake_path(GET source STEM name)
  add_library(test_plugin_${name} MODULE ${source})
  target_link_libraries(test_plugin_${name} PRIVATE plugsched_sdk)
  set_target_properties(test_plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  add_dependencies(test_support test_plugin_${name})
endforeach()

# Version 1 of the ABI is frozen: a plugin built against this copy must load for ever.
add_library(test_plugin_v1 MODULE plugins/unruly.c)
target_include_directories(test_plugin_v1 PRIVATE abi/v1)
set_target_properties(test_plugin_v1 PROPERTIES PREFIX "" OUTPUT_NAME v1)
add_dependencies(test_support test_plugin_v1)

# Each C header compiles alone, as C99 and as C++17.
file(GLOB_RECURSE abi_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/framework/abi/plugsched/*.h)
list(FILTER abi_headers EXCLUDE REGEX /plugsched/sdk)
set(alone -pedantic-errors -Wall -Wextra -Werror -fsyntax-only -I${PROJECT_SOURCE_DIR}/framework/abi)
add_test(NAME abi/c99 COMMAND ${CMAKE_C_COMPILER} -std=c99 ${alone} -x c ${abi_headers})
add_test(NAME abi/c++17 COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 ${alone} -x c++ ${abi_headers})

# Without libFuzzer, this target only gives the linter its flags.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cc)
add_executable(fuzz ${fuzz_sources} ${PROJECT_SOURCE_DIR}/tools/plugsched/command_line.cc)
target_link_libraries(fuzz PRIVATE plugsched_framework Boost::program_options -fsanitize=fuzzer)
set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL ON)

# These are built by scripts. This target only gives the linter their flags.
file(GLOB template_sources ${PROJECT_SOURCE_DIR}/tools/templates/*.c*)
list(FILTER template_sources INCLUDE REGEX "\\.cc?$")
add_library(test_templates OBJECT EXCLUDE_FROM_ALL
            ${template_sources} ${PROJECT_SOURCE_DIR}/docs/tutorial/study.cc
            ${PROJECT_SOURCE_DIR}/tools/bench/programs/server.c)
target_link_libraries(test_templates PRIVATE plugsched_framework)
set_target_properties(test_templates PROPERTIES UNITY_BUILD OFF)

# Real rt-app files and traces are under other licences, so they are read from outside the checkout.
set(PLUGSCHED_CORPUS ${PROJECT_SOURCE_DIR}/../shared/corpus
    CACHE PATH "Holds the folders rt-app and traces; their tests are skipped without it")
target_compile_definitions(test_corpus PRIVATE CORPUS_DIR="${PLUGSCHED_CORPUS}")
set(live_tests live/ladder live/perf live/player)
set_tests_properties(corpus ${live_tests} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: .*Status: SUCCESS")
set_tests_properties(${live_tests} PROPERTIES RUN_SERIAL ON)

add_test(NAME matrix COMMAND plugsched matrix configs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
