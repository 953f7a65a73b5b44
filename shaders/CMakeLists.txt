find_program(GLSLC glslc HINTS "$ENV{VULKAN_SDK}/bin" REQUIRED)

# Compiles each shader of shaders/FOLDER for `target`, with debug information. NAME.comp becomes
# NAME.comp.spv, and NAME.comp.inc to #include between the braces of a uint32_t array, both in
# shaders/FOLDER of the build tree. Further arguments go to glslc.
function(target_shaders target folder)
  set(from "${PROJECT_SOURCE_DIR}/shaders/${folder}")
  set(to "${PROJECT_BINARY_DIR}/shaders/${folder}")
  file(GLOB shaders CONFIGURE_DEPENDS RELATIVE "${from}" "${from}/*.comp" "${from}/*.vert"
       "${from}/*.frag")
  file(GLOB includes CONFIGURE_DEPENDS "${from}/*.glsl")
  file(MAKE_DIRECTORY "${to}")
  foreach(shader IN LISTS shaders)
    # A relative name keeps the checkout's path out of the SPIR-V.
    set(compile "${GLSLC}" -g -Werror ${ARGN} "shaders/${folder}/${shader}")
    add_custom_command(OUTPUT "${to}/${shader}.spv" "${to}/${shader}.inc"
                       COMMAND ${compile} -o "${to}/${shader}.spv"
                       COMMAND ${compile} -mfmt=num -o "${to}/${shader}.inc"
                       DEPENDS "${from}/${shader}" ${includes}
                       WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM)
    target_sources(${target} PRIVATE "${to}/${shader}.inc")
  endforeach()
  target_include_directories(${target} PRIVATE "${to}")
endfunction()
