// Empties the table of layer/spirv/rewrite/observe/format.h into the host's ring. Building the
// layer needs no shader compiler, so after a change, run `shaders/observe/embed`.
#version 450
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 128) in;

layout(buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 at[]; };
layout(buffer_reference, buffer_reference_align = 8) buffer Header { uint cursor; };

layout(push_constant) uniform Parameters {
    Header header;
    Quads keys, pages, ring;
    uint window_slots; // These come first. Their records have the key (0, slot, 0, 0).
    uint slot_count, ring_mask;
    uint limit; // The host has not read the ring from here on.
};

const uint QUADS_PER_PAGE = 32;

// A record is the key; a mask of the page's quads that are not empty and one of those that are
// not full either; and then the latter.
void collect(uint slot) {
    uvec4 key = uvec4(0, slot, 0, 0);
    if (slot >= window_slots) {
        key = keys.at[slot];
        if (key.x == 0)
            return;
        keys.at[slot] = uvec4(0);
    }
    uint first = slot * QUADS_PER_PAGE, present = 0, mixed = 0;
    for (uint i = 0; i < QUADS_PER_PAGE; i++) {
        uvec4 quad = pages.at[first + i];
        present |= uint(quad != uvec4(0)) << i;
        mixed |= uint(quad != uvec4(~0u)) << i;
    }
    if (present == 0)
        return;
    mixed &= present;
    uint size = 2 + bitCount(mixed), at = atomicAdd(header.cursor, size);
    bool fits = int(limit - (at + size)) >= 0;
    if (fits) {
        ring.at[at++ & ring_mask] = key;
        ring.at[at++ & ring_mask] = uvec4(present, mixed, 0, 0);
    }
    for (; present != 0; present &= present - 1) {
        uint i = findLSB(present);
        if (fits && (mixed >> i & 1) != 0)
            ring.at[at++ & ring_mask] = pages.at[first + i];
        pages.at[first + i] = uvec4(0);
    }
}

void main() {
    if (gl_GlobalInvocationID.x < slot_count)
        collect(gl_GlobalInvocationID.x);
}
