#version 450
// The same arithmetic for each pixel of an image, whatever the workgroup size.
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(push_constant) uniform Push { uint width, height, steps; };
layout(binding = 0) buffer Image { uint pixels[]; };

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    if (at.x >= width || at.y >= height)
        return;
    vec2 point = vec2(at) / 100;
    for (uint i = 0; i < steps; i++)
        point += 0.05 * sin(3 * point.yx + i);
    pixels[at.y * width + at.x] = packUnorm4x8(vec4(fract(point), 0.5, 1));
}
