# One target for each folder. tools/check-layers holds includes to the same dependencies.
add_library(plugsched_abi INTERFACE)
target_include_directories(plugsched_abi INTERFACE abi)

function(plugsched_add_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(plugsched_${name} STATIC ${sources})
  target_include_directories(plugsched_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(plugsched_${name} ${ARGN})
  if(NOT name STREQUAL model)
    target_precompile_headers(plugsched_${name} REUSE_FROM plugsched_model)
  endif()
endfunction()

plugsched_add_layer(model
  PUBLIC plugsched_abi absl::int128 absl::status absl::statusor absl::str_format absl::strings)
target_precompile_headers(plugsched_model PRIVATE ${PLUGSCHED_COMMON_HEADERS})
plugsched_add_layer(core
  PUBLIC plugsched_model absl::flat_hash_map PRIVATE plugsched_schedulers ${CMAKE_DL_LIBS})
plugsched_add_layer(input
  PUBLIC plugsched_model absl::flat_hash_map PRIVATE tomlplusplus::tomlplusplus)
plugsched_add_layer(sim PUBLIC plugsched_core absl::inlined_vector)
plugsched_add_layer(study PUBLIC plugsched_sim PRIVATE Threads::Threads)
plugsched_add_layer(report PUBLIC plugsched_model)

target_include_directories(plugsched_input SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_include_directories(plugsched_report SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

list(JOIN PLUGSCHED_ENTRIES ", " entry_list)
foreach(entry IN LISTS PLUGSCHED_ENTRIES)
  string(APPEND entry_declarations "const ps_plugin* ${entry}();\n")
endforeach()
configure_file(core/built_in.cc.in built_in.cc @ONLY)
target_sources(plugsched_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in.cc)
