# The sched_ext driver, with its BPF program embedded.
find_program(PLUGSCHED_BPF_COMPILER NAMES clang-19 clang REQUIRED)
find_library(PLUGSCHED_LIBBPF bpf REQUIRED)

set(object ${CMAKE_CURRENT_BINARY_DIR}/relay.bpf.o)
add_custom_command(OUTPUT ${object} DEPENDS relay.bpf.c relay.h
  COMMAND ${PLUGSCHED_BPF_COMPILER} -target bpf -O2 -g -Wall -Wextra -Werror -I${PROJECT_SOURCE_DIR}
          -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
          -c ${CMAKE_CURRENT_SOURCE_DIR}/relay.bpf.c -o ${object})

add_library(plugsched_sched_ext STATIC ext_driver.cc loaded_relay.cc)
set_source_files_properties(loaded_relay.cc PROPERTIES OBJECT_DEPENDS ${object})
set_target_properties(plugsched_sched_ext PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(plugsched_sched_ext PRIVATE RELAY_OBJECT="${object}" INTERFACE PLUGSCHED_SCHED_EXT)
target_precompile_headers(plugsched_sched_ext REUSE_FROM plugsched_model)
target_link_libraries(plugsched_sched_ext PUBLIC plugsched_live_daemon ${PLUGSCHED_LIBBPF})
