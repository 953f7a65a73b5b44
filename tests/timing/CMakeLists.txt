unit_test(timebase_test LIBRARIES vkdeps_active)
fuzz_target(rewrite SOURCES ../spirv/word_mutator.c LIBRARIES vkdeps_spirv)

add_executable(rewrite_file rewrite_file.c)
target_link_libraries(rewrite_file PRIVATE vkdeps_spirv)

add_executable(full_push full_push.c)
target_link_libraries(full_push PRIVATE vkdeps_sample_common)
target_shaders(full_push timing)
