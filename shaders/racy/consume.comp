#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    results[gl_GlobalInvocationID.x] = values[gl_GlobalInvocationID.x] + 1;
}
