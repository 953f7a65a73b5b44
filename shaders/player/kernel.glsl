#include "common.glsl"
layout(local_size_x = 64) in;

void work(uint i);

void main() {
    if (gl_GlobalInvocationID.x < n)
        work(gl_GlobalInvocationID.x);
}
