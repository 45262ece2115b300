# One target for each folder. tools/check-layers holds includes to the same dependencies.
add_library(plugsched_abi INTERFACE)
target_include_directories(plugsched_abi INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/abi> $<INSTALL_INTERFACE:include>)
add_library(plugsched_sdk INTERFACE)
target_link_libraries(plugsched_sdk INTERFACE plugsched_abi)
target_compile_features(plugsched_sdk INTERFACE cxx_std_20)

function(plugsched_add_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(plugsched_${name} STATIC ${sources})
  target_include_directories(plugsched_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/plugsched>)
  target_link_libraries(plugsched_${name} ${ARGN})
  if(NOT name STREQUAL model)
    target_precompile_headers(plugsched_${name} REUSE_FROM plugsched_model)
  endif()
endfunction()

plugsched_add_layer(model
  PUBLIC plugsched_sdk absl::inlined_vector absl::int128 absl::status absl::statusor absl::str_format absl::strings)
target_precompile_headers(plugsched_model PRIVATE ${PLUGSCHED_COMMON_HEADERS})
plugsched_add_layer(core
  PUBLIC plugsched_model absl::flat_hash_map PRIVATE plugsched_schedulers ${CMAKE_DL_LIBS})
plugsched_add_layer(trace PUBLIC plugsched_model absl::flat_hash_map PRIVATE ZLIB::ZLIB)
plugsched_add_layer(input
  PUBLIC plugsched_trace PRIVATE tomlplusplus::tomlplusplus)
plugsched_add_layer(sim PUBLIC plugsched_core)
plugsched_add_layer(live PUBLIC plugsched_core PRIVATE Threads::Threads)
plugsched_add_layer(study PUBLIC plugsched_sim PRIVATE Threads::Threads)
plugsched_add_layer(report PUBLIC plugsched_model)
file(GLOB page_files CONFIGURE_DEPENDS report/page/*.html report/page/*.css report/page/*.js)
plugsched_embed(plugsched_report PageFile ${page_files} ${PLUGSCHED_CHART_JS})

# What other projects link to.
add_library(plugsched_framework INTERFACE)
target_link_libraries(plugsched_framework INTERFACE
  plugsched_input plugsched_live plugsched_report plugsched_study)
foreach(name abi sdk framework)
  add_library(plugsched::${name} ALIAS plugsched_${name})
  set_target_properties(plugsched_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()

target_include_directories(plugsched_input SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_include_directories(plugsched_report SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

list(JOIN PLUGSCHED_ENTRIES ", " entry_list)
foreach(entry IN LISTS PLUGSCHED_ENTRIES)
  string(APPEND entry_declarations "const ps_plugin* ${entry}();\n")
endforeach()
configure_file(core/built_in.cc.in built_in.cc @ONLY)
target_sources(plugsched_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in.cc)
