# Builds release 1's tutorial, and entry_points.cc, as a project outside plugsched would. The folders
# mine and plain are projects of their own.
cmake_minimum_required(VERSION 3.22)
project(release_1 CXX)
find_package(plugsched REQUIRED COMPONENTS framework)
enable_testing()

add_executable(entry_points entry_points.cc)
target_link_libraries(entry_points PRIVATE plugsched::framework)
add_test(NAME entry_points COMMAND entry_points)

# Two equal hogs share 10 s.
add_executable(study tutorial/study.cc)
target_link_libraries(study PRIVATE plugsched::framework)
add_test(NAME study COMMAND study)
set_tests_properties(study PROPERTIES PASS_REGULAR_EXPRESSION "hog.1 ran for (4\\.9|5\\.0)")

add_library(mine MODULE tutorial/mine.cc)
target_link_libraries(mine PRIVATE plugsched::sdk)
add_test(NAME check COMMAND plugsched::plugsched check cpusched=$<TARGET_FILE:mine>)
