# plugsched_embed(TARGET FUNCTION FILE...) compiles the files into TARGET. It defines the function
# `std::string_view FUNCTION(std::string_view name)`, which returns the text of the file with that name.
function(plugsched_embed target function)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(path IN LISTS ARGN)
    cmake_path(GET path FILENAME name)
    file(READ ${path} text)
    string(APPEND cases "  if (name == \"${name}\") return R\"file(${text})file\";\n")
  endforeach()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded.cc.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
