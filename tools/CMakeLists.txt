file(GLOB sources CONFIGURE_DEPENDS plugsched/*.cc)
add_executable(plugsched ${sources})
target_link_libraries(plugsched
  PRIVATE plugsched_input plugsched_report plugsched_study Boost::program_options)
target_compile_definitions(plugsched PRIVATE PLUGSCHED_VERSION="${PROJECT_VERSION}")

target_precompile_headers(plugsched REUSE_FROM plugsched_model)

add_executable(plugsched-bench bench/bench.cc)
target_link_libraries(plugsched-bench PRIVATE plugsched_input plugsched_report plugsched_study)

set_target_properties(plugsched plugsched-bench
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
