# The framework: the headers for plugins, and one static library for each line of layers.txt.
add_library(plugsched_abi INTERFACE)
target_include_directories(plugsched_abi INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/abi> $<INSTALL_INTERFACE:include>)
add_library(plugsched_sdk INTERFACE)
target_link_libraries(plugsched_sdk INTERFACE plugsched_abi)
target_compile_features(plugsched_sdk INTERFACE cxx_std_20)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS layers.txt)
file(STRINGS layers.txt layers REGEX "^[a-z]")
# The sched_ext driver is optional, and only the program links to it.
list(FILTER layers EXCLUDE REGEX "^live/daemon/sched_ext ")
foreach(line IN LISTS layers)
  separate_arguments(below UNIX_COMMAND "${line}")
  list(POP_FRONT below folder)
  string(MAKE_C_IDENTIFIER plugsched_${folder} layer)
  list(TRANSFORM below REPLACE / _)
  list(TRANSFORM below PREPEND plugsched_)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(${layer} STATIC ${sources})
  target_include_directories(${layer} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/plugsched>)
  target_include_directories(${layer} SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
  target_link_libraries(${layer} PUBLIC ${below})
  if(NOT folder STREQUAL model)
    target_precompile_headers(${layer} REUSE_FROM plugsched_model)
  endif()
  list(APPEND PLUGSCHED_LAYER_TARGETS ${layer})
endforeach()
set(PLUGSCHED_LAYER_TARGETS ${PLUGSCHED_LAYER_TARGETS} PARENT_SCOPE)

target_link_libraries(plugsched_model PUBLIC plugsched_sdk absl::flat_hash_map absl::flat_hash_set
  absl::inlined_vector absl::int128 absl::status absl::statusor absl::str_format absl::strings)
target_precompile_headers(plugsched_model PRIVATE ${PLUGSCHED_COMMON_HEADERS})
target_link_libraries(plugsched_os PRIVATE absl::cord ZLIB::ZLIB)
# For an installed copy, plugschedConfig.cmake finds libarchive and utf8proc again.
target_link_libraries(plugsched_os PRIVATE $<BUILD_INTERFACE:${LibArchive_LIBRARY}>)
target_link_libraries(plugsched_model PRIVATE $<BUILD_INTERFACE:${PLUGSCHED_UTF8PROC}>)
target_include_directories(plugsched_os SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
target_include_directories(plugsched_model SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_include_directories(plugsched_trace SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_include_directories(plugsched_report SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(plugsched_core PRIVATE plugsched_schedulers ${CMAKE_DL_LIBS})
target_link_libraries(plugsched_input PRIVATE tomlplusplus::tomlplusplus)
target_link_libraries(plugsched_live PRIVATE Threads::Threads)
target_link_libraries(plugsched_study PRIVATE Threads::Threads)
file(GLOB page_files CONFIGURE_DEPENDS report/page/*.html report/page/*.css report/page/*.js)
plugsched_embed(plugsched_report PageFile ${page_files} ${PLUGSCHED_CHART_JS})

# The targets that other projects link to.
add_library(plugsched_framework INTERFACE)
target_link_libraries(plugsched_framework INTERFACE ${PLUGSCHED_LAYER_TARGETS})
foreach(name abi sdk framework)
  add_library(plugsched::${name} ALIAS plugsched_${name})
  set_target_properties(plugsched_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()

# The core's table of built-in plugins.
list(JOIN PLUGSCHED_ENTRIES ", " entry_list)
foreach(entry IN LISTS PLUGSCHED_ENTRIES)
  string(APPEND entry_declarations "const ps_plugin* ${entry}();\n")
endforeach()
configure_file(core/built_in.cc.in built_in.cc @ONLY)
target_sources(plugsched_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in.cc)
