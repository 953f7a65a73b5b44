#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference) buffer Words { uint at[]; };
layout(push_constant) uniform Push { Words to, from; };

void main() {
    to.at[gl_GlobalInvocationID.x] = from.at[gl_GlobalInvocationID.x] + 1;
}
