#version 450
// dispatch copy_uniform uniform@A:0:256 B
#include "kernel.glsl"
layout(binding = 0) uniform From { uvec4 from[16]; };
layout(binding = 1) buffer To { uint to[]; };

void work(uint i) {
    to[dst + i] = from[i / 4][i % 4];
}
