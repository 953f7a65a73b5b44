#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint words[64]; };
layout(binding = 0) buffer To { uint to[]; };

void main() {
    to[gl_LocalInvocationIndex] = words[gl_LocalInvocationIndex];
}
