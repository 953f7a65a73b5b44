#version 450
// dispatch atomic A
#include "kernel.glsl"
layout(binding = 0) buffer To { uint to[]; };

void work(uint i) {
    atomicAdd(to[dst], value);
}
