#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint BIAS = 0;
layout(push_constant) uniform Push { uint count, sum_first, a_first, b_first; };
layout(binding = 0) buffer Sum { uint sum[]; };
layout(binding = 1) buffer A { uint a[]; };
layout(binding = 2) buffer B { uint b[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < count)
        sum[sum_first + i] = a[a_first + i] + b[b_first + i] + BIAS;
}
