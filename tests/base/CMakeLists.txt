unit_test(json_test LIBRARIES vkdeps_base)
unit_test(output_test SOURCES scratch.c LIBRARIES vkdeps_base)
unit_test(settings_test SOURCES scratch.c LIBRARIES vkdeps_base)
target_compile_definitions(settings_test PRIVATE MANUAL="${PROJECT_SOURCE_DIR}/docs/settings.md")

fuzz_target(settings LIBRARIES vkdeps_base)

unit_test(site_test LIBRARIES vkdeps_base)
target_compile_options(site_test PRIVATE -g -fno-optimize-sibling-calls)
add_library(site_plugin MODULE site_plugin.c)
target_compile_options(site_plugin PRIVATE -g -fno-optimize-sibling-calls)
add_dependencies(site_test site_plugin)
target_compile_definitions(site_test PRIVATE PLUGIN="$<TARGET_FILE:site_plugin>")

add_executable(site_benchmark site_benchmark.c)
target_link_libraries(site_benchmark PRIVATE vkdeps_base)
