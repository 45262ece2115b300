# One program, and one CTest test, for each folder of tests; each folder under schedulers/ counts.
find_package(doctest REQUIRED)

# Tests are many and run briefly, so they are built for the speed of the build.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support
  PUBLIC doctest::doctest plugsched_input plugsched_sim plugsched_schedulers)
target_compile_definitions(test_support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BINARY_DIR="${PROJECT_BINARY_DIR}")

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
foreach(source IN LISTS test_sources)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER test_${folder} program)
  if(NOT TARGET ${program})
    add_executable(${program})
    target_link_libraries(${program} PRIVATE test_support)
    add_test(NAME ${folder} COMMAND ${program})
  endif()
  target_sources(${program} PRIVATE ${source})
endforeach()

add_dependencies(test_schedulers plugsched_plugin_files)
