# libbacktrace ships inside GCC's own folders, where other compilers do not look.
find_program(VKDEPS_GCC NAMES gcc cc REQUIRED)
execute_process(COMMAND "${VKDEPS_GCC}" -print-file-name= OUTPUT_VARIABLE gcc_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(VKDEPS_BACKTRACE_LIBRARY libbacktrace.a HINTS "${gcc_folder}" REQUIRED)
find_file(VKDEPS_BACKTRACE_HEADER backtrace.h HINTS "${gcc_folder}/include" REQUIRED)

# A private copy, changed to read one module at a time: see platform_stack.c.
set(backtrace_copy "${CMAKE_CURRENT_BINARY_DIR}/backtrace")
configure_file("${VKDEPS_BACKTRACE_HEADER}" "${backtrace_copy}/backtrace.h" COPYONLY)
execute_process(COMMAND "${CMAKE_OBJCOPY}" --redefine-sym dl_iterate_phdr=vkdeps_iterate_one_module
                        "${VKDEPS_BACKTRACE_LIBRARY}" "${backtrace_copy}/libbacktrace.a"
                COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(vkdeps_base SYSTEM PRIVATE "${backtrace_copy}")
target_link_libraries(vkdeps_base PUBLIC "${backtrace_copy}/libbacktrace.a" ${CMAKE_DL_LIBS})
target_link_options(vkdeps_base INTERFACE -pthread -static-libgcc
                    LINKER:--exclude-libs,libbacktrace.a)
