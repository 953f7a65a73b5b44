#version 450
layout(binding = 0) buffer To { uint to[]; };

void main() {
    to[65] = 7;
}
