#version 450
// dispatch write_table A: writes through pointer `src` of the table in A.
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
#include "kernel.glsl"
layout(binding = 0) buffer Table { Words table[]; };

void work(uint i) {
    table[src].words[dst + i] = value + i;
}
