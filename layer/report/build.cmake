file(GLOB viewer_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/viewer/*")
set(page "${CMAKE_CURRENT_BINARY_DIR}/viewer/page.html")
add_custom_command(OUTPUT "${page}"
                   COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${page}"
                           -P "${CMAKE_CURRENT_LIST_DIR}/viewer/embed.cmake"
                   DEPENDS ${viewer_files} VERBATIM)
target_sources(vkdeps_report PRIVATE "${page}")
target_compile_definitions(vkdeps_report PRIVATE VIEWER_PAGE="${page}")
