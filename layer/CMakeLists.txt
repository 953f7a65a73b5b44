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
layer_folder(audit vkdeps_state)
layer_folder(report vkdeps_audit)
layer_folder(active vkdeps_report)

file(GLOB hook_sources CONFIGURE_DEPENDS hooks/*.c)
add_library(vkdeps_layer MODULE ${hook_sources})
target_link_libraries(vkdeps_layer PRIVATE vkdeps_active)
# The loader closes a layer with its last instance, but one report covers the whole process.
target_link_options(vkdeps_layer PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
if(NOT VKDEPS_SANITIZE AND NOT VKDEPS_FUZZ) # Their runtime is in the application.
  target_link_options(vkdeps_layer PRIVATE LINKER:-z,defs)
endif()
set_target_properties(vkdeps_layer PROPERTIES OUTPUT_NAME VkLayer_vkdeps
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS vkdeps_layer DESTINATION "${CMAKE_INSTALL_LIBDIR}")

add_subdirectory(cli)
