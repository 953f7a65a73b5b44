# libbacktrace is the system's or the compiler's own, else conda-forge's. Failing those, Debian has
# one in the folders of its GCC, whichever compiler builds.
find_library(VKDEPS_BACKTRACE_LIBRARY libbacktrace.a HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
if(NOT VKDEPS_BACKTRACE_LIBRARY)
  conda_unpack(backtrace "${PROJECT_BINARY_DIR}/backtrace")
  file(GLOB gcc_folders "/usr/lib/gcc/${CMAKE_SYSTEM_PROCESSOR}-*/*")
  find_library(VKDEPS_BACKTRACE_LIBRARY libbacktrace.a
               PATHS "${PROJECT_BINARY_DIR}/backtrace/lib" ${gcc_folders} REQUIRED)
endif()
cmake_path(GET VKDEPS_BACKTRACE_LIBRARY PARENT_PATH folder)
find_file(VKDEPS_BACKTRACE_HEADER backtrace.h HINTS "${folder}/include" "${folder}/../include"
          REQUIRED)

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
