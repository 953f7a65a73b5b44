#version 450
// dispatch scatter A B: writes the words of B that A names.
#include "kernel.glsl"
layout(binding = 0) buffer From { uint from[]; };
layout(binding = 1) buffer To { uint to[]; };

void work(uint i) {
    to[from[src + i]] = value;
}
