// The frame of the generated programs that test the analysis. With LOGGING, a program writes down
// its stores in place of making them, and gives up on loops that run too long.
layout(push_constant) uniform Push { uint p[8]; };
layout(binding = 0) readonly buffer Data { uint data[64]; };

// The compiler refuses a constant index that is negative.
uint not_constant(uint index) { return index; }

#ifdef LOGGING
struct Line { uint binding, index, x, y, z; };
layout(binding = 1) buffer Log { uint count, out_of_fuel; Line lines[65536]; };
uint fuel = 200;

void note(uint binding, uint index) {
    uvec3 id = gl_GlobalInvocationID;
    if (fuel == 0)
        return;
    uint at = atomicAdd(count, 1);
    if (at < lines.length())
        lines[at] = Line(binding, index, id.x, id.y, id.z);
}

#define STORE(binding, index) note(binding, uint(index))
#define BURN if (fuel <= 1) { fuel = 0; out_of_fuel = 1; break; } fuel--
#else
layout(binding = 2) buffer Out2 { uint out2[]; };
layout(binding = 3) buffer Out3 { uint out3[]; };
layout(binding = 4) buffer Out4 { uint out4[]; };
layout(binding = 5) buffer Out5 { uint out5[]; };
layout(binding = 6) buffer Out6 { uint out6[]; };
layout(binding = 7) buffer Out7 { uint out7[]; };
#define STORE(binding, index) out##binding[index] = 1
#define BURN
#endif
