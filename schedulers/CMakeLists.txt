# A folder NAME that holds NAME.cc or NAME.c is a plugin. It is built into the program, and also as
# plugins/NAME.so. Any other folder holds code that a family of plugins shares.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

add_library(plugsched_scheduler_headers INTERFACE)
target_include_directories(plugsched_scheduler_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(plugsched_scheduler_headers INTERFACE plugsched_sdk)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc */*.c)
set(plugins)
set(family_sources ${sources})
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET source STEM stem)
  if(stem STREQUAL folder)
    list(APPEND plugins ${folder})
    list(FILTER family_sources EXCLUDE REGEX "^${folder}/")
  endif()
endforeach()

# Parsing the standard library would take half the time of these small files, so it is precompiled.
file(GLOB c_sources */*.c)
set_property(SOURCE ${c_sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)

# Each family is a batch of its own, so that NAME.so holds no other family's code.
foreach(source IN LISTS family_sources)
  cmake_path(GET source PARENT_PATH folder)
  set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${folder})
endforeach()

add_library(plugsched_families STATIC ${family_sources})
set_target_properties(plugsched_families PROPERTIES UNITY_BUILD_MODE GROUP)
target_link_libraries(plugsched_families PUBLIC plugsched_scheduler_headers)
target_precompile_headers(plugsched_families PRIVATE
  <algorithm> <array> <charconv> <functional> <map> <memory> <optional> <stdexcept> <string> <vector>)

add_library(plugsched_schedulers INTERFACE)
add_custom_target(plugsched_plugin_files)
set(targets plugsched_schedulers plugsched_families plugsched_scheduler_headers)
set(entries)
foreach(plugin IN LISTS plugins)
  set(own_sources ${sources})
  list(FILTER own_sources INCLUDE REGEX "^${plugin}/")

  # Every plugin defines plugsched_entry, so a built-in plugin's entry point is renamed. NAME.so is
  # linked from the same object files, with a plugsched_entry that calls the renamed function.
  string(MAKE_C_IDENTIFIER plugsched_entry_${plugin} entry)
  list(APPEND entries ${entry})
  list(APPEND targets scheduler_${plugin})
  add_library(scheduler_${plugin} STATIC ${own_sources})
  # In a batch, the flattened hooks would also inline the rarely used code of the plugin's other files.
  set_target_properties(scheduler_${plugin} PROPERTIES UNITY_BUILD OFF)
  target_compile_definitions(scheduler_${plugin} PRIVATE plugsched_entry=${entry})
  target_link_libraries(scheduler_${plugin} PUBLIC plugsched_families)
  target_precompile_headers(scheduler_${plugin} REUSE_FROM plugsched_families)
  target_link_libraries(plugsched_schedulers INTERFACE scheduler_${plugin})

  configure_file(entry.c.in ${plugin}_entry.c @ONLY)
  add_library(plugin_${plugin} MODULE ${CMAKE_CURRENT_BINARY_DIR}/${plugin}_entry.c)
  target_link_libraries(plugin_${plugin} PRIVATE scheduler_${plugin})
  target_link_options(plugin_${plugin} PRIVATE $<$<NOT:$<PLATFORM_ID:Darwin>>:LINKER:--exclude-libs$<COMMA>ALL>)
  set_target_properties(plugin_${plugin} PROPERTIES UNITY_BUILD OFF
    PREFIX "" OUTPUT_NAME ${plugin} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
  add_dependencies(plugsched_plugin_files plugin_${plugin})
endforeach()

if(NOT PLUGSCHED_DEFAULT IN_LIST plugins)
  message(FATAL_ERROR "PLUGSCHED_DEFAULT is ${PLUGSCHED_DEFAULT}; it must be one of: ${plugins}")
endif()
set(PLUGSCHED_SCHEDULER_TARGETS ${targets} PARENT_SCOPE)

# The core's table of built-in plugins.
list(JOIN entries ", " entry_list)
foreach(entry IN LISTS entries)
  string(APPEND entry_declarations "const ps_plugin* ${entry}();\n")
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/framework/core/built_in.cc.in built_in.cc @ONLY)
target_sources(plugsched_simulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in.cc)
