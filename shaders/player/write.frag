#version 450
// draw A frag=write
#include "common.glsl"
layout(binding = 0) buffer To { uint to[]; };
layout(location = 0) out vec4 color;

void main() {
    to[dst] = value;
    color = vec4(1);
}
