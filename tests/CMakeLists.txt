find_package(cmocka REQUIRED)

# A cmocka program built from NAME.c in the calling folder and any further SOURCES.
function(unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${name}.c ${test_SOURCES})
  target_link_libraries(${name} PRIVATE cmocka ${test_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
