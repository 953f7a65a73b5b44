#version 450
// dispatch increment A
#include "kernel.glsl"
layout(binding = 0) buffer To { uint to[]; };

void work(uint i) {
    to[dst + i] += value;
}
