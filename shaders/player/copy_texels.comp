#version 450
// dispatch copy_texels texel@A B
#include "kernel.glsl"
layout(binding = 0) uniform usamplerBuffer from;
layout(binding = 1) buffer To { uint to[]; };

void work(uint i) {
    to[dst + i] = texelFetch(from, int(src + i)).x;
}
