include(cmake/VulkanCommands.cmake)
write_vulkan_commands("${VKDEPS_VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h"
                      "${CMAKE_CURRENT_BINARY_DIR}/generated/vulkan_commands.h")
target_include_directories(vkdeps_state SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/generated")
