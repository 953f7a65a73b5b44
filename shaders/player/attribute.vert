#version 450
// draw vertices=A
#include "triangle.glsl"
layout(location = 0) in float depth;

void main() {
    gl_Position = corner(depth);
}
