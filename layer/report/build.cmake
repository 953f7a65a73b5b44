file(GLOB viewer_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/viewer/*")
set(page_bytes "${CMAKE_CURRENT_BINARY_DIR}/viewer/page.inc")
add_custom_command(OUTPUT "${page_bytes}"
                   COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${page_bytes}"
                           -P "${CMAKE_CURRENT_LIST_DIR}/viewer/embed.cmake"
                   DEPENDS ${viewer_files} VERBATIM)
target_sources(vkdeps_report PRIVATE "${page_bytes}")
target_include_directories(vkdeps_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/viewer")
