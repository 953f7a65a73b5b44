find_package(cmocka REQUIRED)

# A cmocka program built from NAME.c in the calling folder and any further SOURCES.
function(unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${name}.c ${test_SOURCES})
  target_link_libraries(${name} PRIVATE cmocka ${test_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# A libFuzzer program NAME_fuzz, from NAME_fuzz.c in the calling folder and any further SOURCES.
# With VKDEPS_FUZZ it explores; otherwise it is a test that replays the inputs in NAME_corpus.
function(fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzz "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_fuzz ${name}_fuzz.c ${fuzz_SOURCES})
  target_link_libraries(${name}_fuzz PRIVATE ${fuzz_LIBRARIES})
  if(VKDEPS_FUZZ)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name}_fuzz PRIVATE "${PROJECT_SOURCE_DIR}/tests/support/replay_corpus.c")
  endif()
  file(GLOB inputs CONFIGURE_DEPENDS "${name}_corpus/*")
  add_test(NAME ${name}_corpus COMMAND ${name}_fuzz ${inputs})
endfunction()

# Debian's own Python, which is the one that sees python3-pytest.
find_program(VKDEPS_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "/test_(.*)\\.py" ".\\1" name "${script}")
  add_test(NAME ${name} COMMAND "${VKDEPS_PYTHON}" -B -m pytest "${script}"
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS python SKIP_RETURN_CODE 5 TIMEOUT 3000 ENVIRONMENT
                       "VKDEPS_BUILD=${PROJECT_BINARY_DIR};VKDEPS_SANITIZE=${VKDEPS_SANITIZE}")
endforeach()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
