// One workgroup spawns the particles of one emitter.
layout(local_size_x = 64) in;
layout(binding = 1) buffer Particles { vec4 particles[]; }; // Position and velocity.

void spawn(uint index, vec4 emitter) { // Position, speed and first angle.
    float angle = emitter.w + gl_LocalInvocationID.x * 0.1;
    particles[index * 64 + gl_LocalInvocationID.x] =
        vec4(emitter.xy, emitter.z * cos(angle), emitter.z * sin(angle));
}
