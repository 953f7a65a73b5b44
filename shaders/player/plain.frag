#version 450
// draw
layout(location = 0) out vec4 color;

void main() {
    color = vec4(1);
}
