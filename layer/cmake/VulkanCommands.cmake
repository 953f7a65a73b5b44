# Writes lists of what the Vulkan headers declare, as X-macros, to `output`.
function(write_vulkan_commands header output)
  # Commands that touch no buffer or image memory. Any other that has no hook of its own becomes
  # a node with unresolved accesses, so a new one is never ignored.
  string(JOIN "|" touch_nothing Set Bind Push BeginQuery EndQuery ResetQueryPool WriteTimestamp
         DebugMarker InsertDebugUtilsLabel ClearAttachments)
  file(STRINGS "${header}" lines
       REGEX "^typedef .*PFN_vk[A-Za-z0-9]+\\)\\( *Vk(Device|Queue|CommandBuffer) |_EXTENSION_NAME +\"")
  foreach(line IN LISTS lines)
    if(line MATCHES "_EXTENSION_NAME +(\".*\")")
      string(APPEND extensions " \\\n    X(${CMAKE_MATCH_1})")
    elseif(line MATCHES "^typedef ([A-Za-z0-9_]+) .*PFN_vk([A-Za-z0-9]+)\\)\\((.*)\\)")
      set(result "${CMAKE_MATCH_1}")
      set(name "${CMAKE_MATCH_2}")
      set(parameters "${CMAKE_MATCH_3}")
      string(APPEND all " \\\n    X(${name})")
      if(result STREQUAL "void" AND name MATCHES "^Cmd" AND NOT name MATCHES "^Cmd(${touch_nothing})")
        string(REGEX REPLACE "[^,]*[ *]([A-Za-z0-9_]+)(\\[[0-9]+\\])?(,|$)" "\\1\\3" arguments "${parameters}")
        string(APPEND actions " \\\n    X(${name}, (${parameters}), ${arguments})")
      endif()
    endif()
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT "// Generated from the Vulkan headers.
#pragma once
#define DEVICE_COMMANDS(X)@all@
#define ACTION_COMMANDS(X)@actions@
#define KNOWN_EXTENSIONS(X)@extensions@
")
endfunction()
