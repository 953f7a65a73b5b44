#version 450
// dispatch read_image I A: reads 8 texels a row, from column `src`.
#include "kernel.glsl"
layout(binding = 0, rgba8) uniform image2D from;
layout(binding = 1) buffer To { uint to[]; };

void work(uint i) {
    to[dst + i] = packUnorm4x8(imageLoad(from, ivec2(src + i % 8, i / 8)));
}
