add_executable(bench main.c buffers.c objects.c)
target_link_libraries(bench PRIVATE vkdeps_sample_common -pthread)
target_shaders(bench bench --target-env=vulkan1.2)
