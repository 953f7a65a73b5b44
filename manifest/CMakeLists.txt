add_executable(vkdeps_write_manifest write_manifest.c)
target_link_libraries(vkdeps_write_manifest PRIVATE vkdeps_base vkdeps_vulkan_headers)
target_compile_definitions(vkdeps_write_manifest PRIVATE VKDEPS_DESCRIPTION="${PROJECT_DESCRIPTION}")

set(manifest_name VkLayer_vkdeps.json)

# The library's path is relative to the manifest, so that the whole prefix can be moved.
function(write_manifest kind output_folder final_folder library_folder)
  file(RELATIVE_PATH library "${final_folder}" "${library_folder}/libVkLayer_vkdeps.so")
  add_custom_command(OUTPUT "${output_folder}/${manifest_name}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_folder}"
    COMMAND vkdeps_write_manifest ${kind} "${library}" "${output_folder}/${manifest_name}"
    DEPENDS vkdeps_write_manifest)
  target_sources(vkdeps_manifests PRIVATE "${output_folder}/${manifest_name}")
endfunction()

# One copy lies in the build tree, for XDG_DATA_DIRS=build/share, and one is installed.
function(manifest kind folder)
  set(built "${PROJECT_BINARY_DIR}/share/${folder}")
  set(staged "${CMAKE_CURRENT_BINARY_DIR}/${kind}")
  write_manifest(${kind} "${built}" "${built}" "${PROJECT_BINARY_DIR}/lib")
  write_manifest(${kind} "${staged}" "${CMAKE_INSTALL_FULL_DATADIR}/${folder}"
                 "${CMAKE_INSTALL_FULL_LIBDIR}")
  install(FILES "${staged}/${manifest_name}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${folder}")
endfunction()

add_custom_target(vkdeps_manifests ALL)
manifest(implicit vulkan/implicit_layer.d)
manifest(explicit vkdeps)
