#version 450
// The emitter is a constant, so each one takes an update and a dispatch.
#include "spawn.glsl"
layout(push_constant) uniform Push { uint index; };
layout(binding = 0) uniform Emitter { vec4 emitter; };

void main() {
    spawn(index, emitter);
}
