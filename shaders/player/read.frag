#version 450
// draw A frag=read
#include "common.glsl"
layout(binding = 0) readonly buffer From { uint from[]; };
layout(location = 0) out vec4 color;

void main() {
    color = unpackUnorm4x8(from[src]);
}
