"""Declarations and work for shaders whose accesses static tracking cannot know."""

INDICES = "layout(binding = 0) buffer Indices { uint indices[]; };"
WORDS = "layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };"


def to(members: str) -> str:
    return f"{INDICES} layout(std430, binding = 1) buffer To {{ {members} }};"


# Each takes its index from the first argument. `dst` is where the sampling ones write.
KERNELS = {
    "gather": (
        to("uint from[];") + "layout(binding = 2) buffer Out { uint to[]; };",
        "to[dst + i] = from[indices[i]];",
    ),
    "histogram": (to("uint bins[];"), "atomicAdd(bins[indices[i]], 1);"),
    "put_byte": (to("uint8_t to[];"), "to[indices[i]] = uint8_t(value);"),
    "put_half": (to("uint16_t to[];"), "to[indices[i]] = uint16_t(value);"),
    "put_vector": (to("uvec3 to[];"), "to[indices[i]] = uvec3(value);"),
    "put_record": (
        "struct Record { uint a; uvec2 b; };" + to("Record to[];"),
        "to[indices[i]] = Record(value, uvec2(value));",
    ),
    "put_triple": (
        "struct Triple { uint a, b, c; };" + to("Triple to[];"),
        "to[indices[i]] = Triple(value, value, value);",
    ),
    "put_block": (
        "struct Block { uint words[40]; };" + to("Block to[];"),
        "Block block; for (int k = 0; k < 40; k++) block.words[k] = value; to[indices[i]] = block;",
    ),
    "put_column": (to("layout(row_major) mat4 to;"), "to[indices[i]] = vec4(value);"),
    "put_if": (to("uint to[];"), "if (indices[i] != 0) to[i] = value;"),
    "put_run": (to("uint to[];"), "for (uint k = 0; k < indices[i]; k++) to[k] = value;"),
    "put_uniform": (
        f"{INDICES} layout(binding = 1) uniform From {{ uvec4 from[16]; }};",
        "indices[i] = from[indices[i]].y;",
    ),
    "put_element": (
        f"{INDICES} layout(binding = 1) buffer To {{ uint words[]; }} to[];",
        "to[nonuniformEXT(indices[i])].words[dst + i] = value;",
    ),
    "put_image": (
        f"{INDICES} layout(binding = 1, rgba8) uniform image2D to[2];",
        "imageStore(to[indices[0]], ivec2(indices[1], indices[2]), vec4(1));",
    ),
    "put_layer": (
        f"{INDICES} layout(binding = 1, rgba8) uniform image2DArray to;",
        "imageStore(to, ivec3(0, 0, indices[i]), vec4(1));",
    ),
    "put_texel": (
        f"{INDICES} layout(binding = 1, r32ui) uniform uimageBuffer to;",
        "imageStore(to, int(indices[i]), uvec4(value));",
    ),
    "count_texel": (
        f"{INDICES} layout(binding = 1, r32ui) uniform uimage2D to;",
        "imageAtomicAdd(to, ivec2(indices[i], 0), 1);",
    ),
    "fetch_level": (
        f"{INDICES} layout(binding = 1) uniform sampler2D from;",
        "indices[1] = packUnorm4x8(texelFetch(from, ivec2(0), int(indices[0])));",
    ),
    "sample_at": (
        f"{INDICES} layout(binding = 1) uniform sampler2D from;",
        "indices[1] = packUnorm4x8(textureLod(from, vec2(indices[0] + 0.5, 0.5) / 16, 0));",
    ),
    "sample_anywhere": (
        f"{INDICES} layout(binding = 1) uniform sampler2D from[2];",
        "indices[1] = packUnorm4x8(textureGather(from[indices[0]], vec2(indices[1])));",
    ),
    "follow_list": (
        "layout(buffer_reference) buffer Node;"
        "layout(buffer_reference, buffer_reference_align = 8) buffer Node"
        "{ Node next; uint mark; };"
        "layout(binding = 0) buffer Head { Node head; };",
        "Node node = head; for (uint k = 0; k < src; k++) node = node.next; node.mark = value;",
    ),
}
