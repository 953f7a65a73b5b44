#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint first; };
layout(binding = 0) buffer Squares { uint squares[]; };

void main() {
    uint i = first + gl_GlobalInvocationID.x;
    squares[i] = i * i;
}
