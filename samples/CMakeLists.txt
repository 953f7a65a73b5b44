find_library(VULKAN_LOADER NAMES vulkan libvulkan.so.1 HINTS "$ENV{VULKAN_SDK}/lib" REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(vkdeps_sample_common STATIC ${sources})
target_include_directories(vkdeps_sample_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(vkdeps_sample_common PUBLIC vkdeps_vulkan_headers "${VULKAN_LOADER}")

# samples/NAME/*.c and shaders/NAME/* make the target sample_NAME, built as samples/NAME.
file(GLOB names CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.c)
list(TRANSFORM names REPLACE "/.*" "")
list(REMOVE_DUPLICATES names)
list(REMOVE_ITEM names common)
foreach(name IN LISTS names)
  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.c")
  add_executable(sample_${name} ${sources})
  set_target_properties(sample_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(sample_${name} PRIVATE -g) # Findings then name the sample's lines.
  target_link_libraries(sample_${name} PRIVATE vkdeps_sample_common)
  target_shaders(sample_${name} ${name})
endforeach()
