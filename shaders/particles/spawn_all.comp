#version 450
// The emitters are an array, and each workgroup picks its own.
#include "spawn.glsl"
layout(binding = 0) readonly buffer Emitters { vec4 emitters[]; };

void main() {
    spawn(gl_WorkGroupID.x, emitters[gl_WorkGroupID.x]);
}
