find_path(VKDEPS_JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(VKDEPS_JANSSON_LIBRARY jansson REQUIRED)

# Everything but main, so that fuzzers can link it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(vkdeps_cli STATIC ${sources})
target_include_directories(vkdeps_cli SYSTEM PUBLIC "${VKDEPS_JANSSON_INCLUDE_DIR}")
target_link_libraries(vkdeps_cli PUBLIC vkdeps_base "${VKDEPS_JANSSON_LIBRARY}")
file(RELATIVE_PATH data_folder "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}")
target_compile_definitions(vkdeps_cli PRIVATE INSTALLED_DATA_FOLDER="${data_folder}"
                                              VKDEPS_DESCRIPTION="${PROJECT_DESCRIPTION}")

add_executable(vkdeps main.c)
target_link_libraries(vkdeps PRIVATE vkdeps_cli)
set_target_properties(vkdeps PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS vkdeps)
# Not beside the explicit manifest: the loader reads every .json file in that folder.
install(FILES "${PROJECT_SOURCE_DIR}/docs/report.schema.json" TYPE DOC)

# Installs what the command prints for the remaining arguments.
function(install_printed folder name)
  set(file "${CMAKE_CURRENT_BINARY_DIR}/printed/${name}")
  add_custom_command(OUTPUT "${file}" COMMAND vkdeps ${ARGN} > "${file}" DEPENDS vkdeps)
  target_sources(vkdeps_printed PRIVATE "${file}")
  install(FILES "${file}" DESTINATION "${folder}")
endfunction()

file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/printed")
add_custom_target(vkdeps_printed ALL)
install_printed("${CMAKE_INSTALL_MANDIR}/man1" vkdeps.1 help man)
install_printed("${CMAKE_INSTALL_DATADIR}/bash-completion/completions" vkdeps completion bash)
install_printed("${CMAKE_INSTALL_DATADIR}/zsh/site-functions" _vkdeps completion zsh)
install_printed("${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d" vkdeps.fish completion fish)
