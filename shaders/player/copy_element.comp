#version 450
// dispatch copy_element A,B,C,D: copies element `src` of the array to element `dst`.
#include "kernel.glsl"
layout(binding = 0) buffer Element { uint words[]; } elements[4];

void work(uint i) {
    elements[dst].words[i] = elements[src].words[i];
}
