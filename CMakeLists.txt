cmake_minimum_required(VERSION 3.25)
project(vkdeps VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Finds, fixes, audits and times barriers in Vulkan applications")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(VKDEPS_WERROR "Treat compiler warnings as errors" OFF)
option(VKDEPS_SAMPLES "Build the samples, which need glslc and the Vulkan loader" OFF)
option(VKDEPS_TESTS "Build the tests and the samples" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE VKDEPS_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${VKDEPS_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(layer/cmake/KhronosHeaders.cmake)

add_subdirectory(layer)
add_subdirectory(manifest)
if(VKDEPS_SAMPLES OR VKDEPS_TESTS)
  add_subdirectory(shaders)
  add_subdirectory(samples)
endif()
if(VKDEPS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
