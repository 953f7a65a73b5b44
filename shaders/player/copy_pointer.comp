#version 450
// dispatch copy_pointer pointer@A pointer@B
#extension GL_EXT_buffer_reference : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
#define POINTERS Words from, to;
#include "kernel.glsl"

void work(uint i) {
    to.words[dst + i] = from.words[src + i];
}
