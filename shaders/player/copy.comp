#version 450
// dispatch copy A B
#include "kernel.glsl"
layout(binding = 0) buffer From { uint from[]; };
layout(binding = 1) buffer To { uint to[]; };

void work(uint i) {
    to[dst + i] = from[src + i];
}
