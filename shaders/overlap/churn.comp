#version 450
// Each dispatch fills a slice of its own, so none depends on another.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint first, rounds; };
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    uint value = first + gl_GlobalInvocationID.x;
    for (uint i = 0; i < rounds; i++)
        value = (value ^ value >> 15) * 2654435761u + 1;
    values[first + gl_GlobalInvocationID.x] = value;
}
