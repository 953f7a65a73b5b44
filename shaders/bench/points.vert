#version 450
layout(location = 0) in vec4 position;
layout(binding = 0) readonly buffer Offsets { vec4 offsets[]; };

void main() {
    gl_Position = position + offsets[gl_InstanceIndex];
    gl_PointSize = 1;
}
