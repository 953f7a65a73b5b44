#version 450
// draw
#include "triangle.glsl"

void main() {
    gl_Position = corner(0);
}
