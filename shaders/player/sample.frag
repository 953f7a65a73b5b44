#version 450
// draw sampled@I frag=sample
layout(binding = 0) uniform sampler2D from;
layout(location = 0) out vec4 color;

void main() {
    color = texelFetch(from, ivec2(0), 0);
}
