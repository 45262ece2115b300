# The sched_ext driver, with its BPF program embedded.
if(NOT PLUGSCHED_LIVE OR NOT PLUGSCHED_BPF_COMPILER OR NOT PLUGSCHED_LIBBPF OR NOT libbpf_is_recent)
  message(FATAL_ERROR "PLUGSCHED_SCHED_EXT needs PLUGSCHED_LIVE, clang, and libbpf 1.0 or later")
endif()

set(object ${CMAKE_CURRENT_BINARY_DIR}/relay.bpf.o)
plugsched_compile_bpf(${CMAKE_CURRENT_SOURCE_DIR}/relay.bpf.c ${object} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)

add_library(plugsched_sched_ext STATIC ext_driver.cc loaded_relay.cc)
set_source_files_properties(loaded_relay.cc PROPERTIES OBJECT_DEPENDS ${object})
set_target_properties(plugsched_sched_ext PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(plugsched_sched_ext PRIVATE RELAY_OBJECT="${object}" INTERFACE PLUGSCHED_SCHED_EXT)
target_precompile_headers(plugsched_sched_ext REUSE_FROM plugsched_base)
target_link_libraries(plugsched_sched_ext PUBLIC plugsched_live_daemon ${PLUGSCHED_LIBBPF})
