# Builds the frozen programs against the checkout. README.md says what they are. They are left out of
# compile_commands.json, so that clang-tidy does not see them.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
add_compile_options(-w)

foreach(source v1/entry_points.cc v1/tutorial/study.cc v1/mine/mine_test.cc)
  cmake_path(GET source STEM name)
  add_executable(api_v1_${name} ${source})
  target_link_libraries(api_v1_${name} PRIVATE plugsched::framework)
endforeach()
add_test(NAME api/v1/entry_points COMMAND api_v1_entry_points)
add_test(NAME api/v1/study COMMAND api_v1_study)
set_tests_properties(api/v1/study PROPERTIES PASS_REGULAR_EXPRESSION "hog.1 ran for (4\\.9|5\\.0)")

# The two projects have the same test, so one copy of it serves for every plugin.
foreach(source v1/mine/mine.cc v1/plain/plain.c v1/tutorial/mine.cc)
  cmake_path(GET source PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER api_${folder} plugin)
  add_library(${plugin} MODULE ${source})
  target_link_libraries(${plugin} PRIVATE plugsched::sdk)
  add_test(NAME api/${folder} COMMAND api_v1_mine_test $<TARGET_FILE:${plugin}>)
endforeach()
