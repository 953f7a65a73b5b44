#version 450
// dispatch write_texels storage_texel@A
#include "kernel.glsl"
layout(binding = 0, r32ui) uniform uimageBuffer to;

void work(uint i) {
    imageStore(to, int(dst + i), uvec4(value + i));
}
