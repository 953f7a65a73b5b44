#version 450
// Declares all push constants, and reads only the first.
layout(push_constant) uniform Push { uint first; uint rest[63]; };
layout(binding = 0) buffer To { uint to[]; };

void main() {
    to[64] = first;
}
