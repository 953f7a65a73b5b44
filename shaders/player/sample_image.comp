#version 450
// dispatch sample_image sampled@I A: as read_image, through a sampler.
#include "kernel.glsl"
layout(binding = 0) uniform sampler2D from;
layout(binding = 1) buffer To { uint to[]; };

void work(uint i) {
    to[dst + i] = packUnorm4x8(texelFetch(from, ivec2(src + i % 8, i / 8), 0));
}
