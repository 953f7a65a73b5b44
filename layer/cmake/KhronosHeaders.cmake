# Defines vkdeps_vulkan_headers and vkdeps_spirv_headers. Debian 12's are too old, so each comes
# from the system or the SDK if new enough, else from conda-forge, else from Khronos.
include(FetchContent)
set(KHRONOS_RELEASE 1.4.341)

function(accept_recent_header result folder)
  file(STRINGS "${folder}/${header}" found REGEX "${marker}" LIMIT_COUNT 1)
  if(NOT found)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# `marker` matches a line of `header` from KHRONOS_RELEASE on.
function(khronos_headers name header marker conda_package repository)
  string(TOUPPER "VKDEPS_${name}_INCLUDE_DIR" folder)
  set(prefix "${PROJECT_BINARY_DIR}/${name}-headers")
  find_path(${folder} "${header}" HINTS "$ENV{VULKAN_SDK}/include" VALIDATOR accept_recent_header)
  if(NOT ${folder})
    conda_unpack("${conda_package}>=${KHRONOS_RELEASE}" "${prefix}")
    find_path(${folder} "${header}" PATHS "${prefix}/include" NO_DEFAULT_PATH)
  endif()
  if(NOT ${folder})
    FetchContent_Declare(${name}_headers
      URL "https://github.com/KhronosGroup/${repository}/archive/vulkan-sdk-${KHRONOS_RELEASE}.0.tar.gz"
      SOURCE_SUBDIR include)
    FetchContent_MakeAvailable(${name}_headers)
    set(${folder} "${${name}_headers_SOURCE_DIR}/include" CACHE PATH "${repository}" FORCE)
  endif()
  add_library(vkdeps_${name}_headers INTERFACE)
  target_include_directories(vkdeps_${name}_headers SYSTEM INTERFACE "${${folder}}")
endfunction()

khronos_headers(vulkan vulkan/vulkan_core.h "define VK_EXT_descriptor_heap 1"
                libvulkan-headers Vulkan-Headers)
khronos_headers(spirv spirv/unified1/spirv.h "SpvCapabilityDescriptorHeapEXT ="
                spirv-headers SPIRV-Headers)
