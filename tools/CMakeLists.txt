# The program, with its man page and shell completion, and the benchmark program.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS plugsched/*.cc)
if(PLUGSCHED_LIVE)
  list(FILTER sources EXCLUDE REGEX /without_live.cc$)
else()
  list(FILTER sources EXCLUDE REGEX "/tools/plugsched/live/[^/]+$")
endif()
add_executable(plugsched ${sources})
add_executable(plugsched::plugsched ALIAS plugsched)
target_link_libraries(plugsched PRIVATE plugsched_framework Boost::program_options ZLIB::ZLIB
                      $<TARGET_NAME_IF_EXISTS:plugsched_scx_loader> $<TARGET_NAME_IF_EXISTS:plugsched_sched_ext>)
target_compile_definitions(plugsched PRIVATE PLUGSCHED_VERSION="${PROJECT_VERSION}")
target_compile_options(plugsched PRIVATE ${PLUGSCHED_QUICK_TO_COMPILE})
target_precompile_headers(plugsched REUSE_FROM plugsched_base)

add_custom_command(TARGET plugsched POST_BUILD BYPRODUCTS plugsched.1 plugsched.bash
  COMMAND plugsched help --man > plugsched.1
  COMMAND plugsched help --bash-completion > plugsched.bash)

file(GLOB templates CONFIGURE_DEPENDS templates/*)
plugsched_embed(plugsched TemplateFile ${templates} ${PROJECT_SOURCE_DIR}/LICENSE)

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cc)
add_executable(plugsched-bench ${bench_sources})
target_precompile_headers(plugsched-bench REUSE_FROM plugsched_base)
target_link_libraries(plugsched-bench PRIVATE plugsched_framework)

set_target_properties(plugsched plugsched-bench
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
