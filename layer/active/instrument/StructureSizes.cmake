# Writes an X-macro that pairs each structure type with its structure. The two names differ only
# in letter case and underscores.
function(write_structure_sizes header output)
  file(STRINGS "${header}" lines REGEX "^typedef struct Vk|^ +VK_STRUCTURE_TYPE_.* = [0-9]")
  foreach(line IN LISTS lines)
    if(line MATCHES "VK_STRUCTURE_TYPE_([A-Z0-9_]+) = ([0-9]+)")
      string(REPLACE "_" "" key "${CMAKE_MATCH_1}")
      set(type_${key} "${CMAKE_MATCH_2}")
    elseif(line MATCHES "struct (Vk([A-Za-z0-9]+)) {")
      string(TOUPPER "${CMAKE_MATCH_2}" key)
      if(DEFINED type_${key})
        string(APPEND pairs " \\\n    X(${type_${key}}, ${CMAKE_MATCH_1})")
      endif()
    endif()
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT "// Generated from the Vulkan headers.
#pragma once
#define STRUCTURES(X)@pairs@
")
endfunction()

write_structure_sizes("${VKDEPS_VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h"
                      "${CMAKE_CURRENT_BINARY_DIR}/generated/vulkan_structures.h")
