# The checks that PLUGSCHED_ALONE adds to a build. tools/ci/check-alone runs that build.

# The linker takes from a static library only what it needs, so it would not notice a name that two
# files define. Giving the program every object file makes such a name an error.
foreach(library IN LISTS PLUGSCHED_LAYER_TARGETS PLUGSCHED_SCHEDULER_TARGETS
        ITEMS plugsched_bpf_host plugsched_sched_ext)
  if(TARGET ${library})
    get_target_property(type ${library} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      target_sources(plugsched PRIVATE $<TARGET_OBJECTS:${library}>)
    endif()
  endif()
endforeach()

# A header that is the first include of some source file is already compiled alone. Every other
# header gets a source file that includes nothing else.
if(PLUGSCHED_TESTS)
  set(folders framework schedulers tests tools)
  list(TRANSFORM folders APPEND /*.h OUTPUT_VARIABLE header_patterns)
  list(TRANSFORM folders APPEND /*.cc OUTPUT_VARIABLE source_patterns)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${header_patterns})
  file(GLOB_RECURSE sources ${source_patterns})
  foreach(source IN LISTS sources)
    file(STRINGS ${source} first_include REGEX "^#include" LIMIT_COUNT 1)
    if(first_include MATCHES "\"(.+)\"")
      list(REMOVE_ITEM headers ${CMAKE_MATCH_1})
    endif()
  endforeach()

  add_library(headers_alone OBJECT)
  target_link_libraries(headers_alone PRIVATE test_support)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT alone/${header}.cc CONTENT "#include \"${header}\"\n")
    target_sources(headers_alone PRIVATE ${PROJECT_BINARY_DIR}/alone/${header}.cc)
  endforeach()
endif()
