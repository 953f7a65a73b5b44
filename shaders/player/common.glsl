// What the player pushes for every shader. `src`, `dst` and `n` count 32-bit words.
#ifndef POINTERS
#define POINTERS
#endif
layout(push_constant) uniform Push {
    uint src, dst, n, value;
    POINTERS
};
