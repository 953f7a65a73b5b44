add_library(fault_layer MODULE fault_layer.c wide_clock.c)
target_link_libraries(fault_layer PRIVATE vkdeps_vulkan_headers vkdeps_spirv_headers)
# Its hooks share one signature on purpose.
target_compile_options(fault_layer PRIVATE $<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)

# The layer's own objects, linked a second time with an allocator that fails on request.
add_library(layer_short_of_memory MODULE $<TARGET_OBJECTS:vkdeps_layer> failing_allocator.c)
get_target_property(libraries vkdeps_layer LINK_LIBRARIES)
get_target_property(options vkdeps_layer LINK_OPTIONS)
target_link_libraries(layer_short_of_memory PRIVATE ${libraries})
target_link_options(layer_short_of_memory PRIVATE ${options}
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=vasprintf
                    LINKER:--wrap=open_memstream)
