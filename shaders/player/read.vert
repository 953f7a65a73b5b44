#version 450
// draw A vert=read
#include "common.glsl"
#include "triangle.glsl"
layout(binding = 0) readonly buffer From { float from[]; };

void main() {
    gl_Position = corner(from[src]);
}
