#version 450
// Takes its time over each value, so that a consumer with no barrier gets there first.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint rounds; };
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    uint value = gl_GlobalInvocationID.x;
    for (uint i = 0; i < rounds; i++)
        value = (value ^ value >> 15) * 2654435761u + 1;
    values[gl_GlobalInvocationID.x] = value;
}
