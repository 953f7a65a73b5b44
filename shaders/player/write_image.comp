#version 450
// dispatch write_image I: writes 8 texels a row, from column `dst`.
#include "kernel.glsl"
layout(binding = 0, rgba8) uniform image2D to;

void work(uint i) {
    imageStore(to, ivec2(dst + i % 8, i / 8), unpackUnorm4x8(value + i));
}
