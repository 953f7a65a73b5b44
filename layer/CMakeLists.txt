# One static library a folder. A folder includes and links only those that it names here.
function(layer_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.c")
  add_library(vkdeps_${name} STATIC ${sources})
  target_include_directories(vkdeps_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(vkdeps_${name} PUBLIC ${ARGN})
  include("${name}/build.cmake" OPTIONAL)
endfunction()

layer_folder(base)
layer_folder(spirv vkdeps_base vkdeps_spirv_headers)
layer_folder(sync vkdeps_base vkdeps_vulkan_headers)
layer_folder(state vkdeps_sync vkdeps_spirv)
add_subdirectory(cli)
