"""What the analysis makes of GLSL, optimized and not. Workgroups have 64 invocations."""

import pytest

from spirv.plans import glsl, plan_of

FIND = "uint find() { for (uint i = 0; i < n; i++) if (b[i] == 3) return i; return 0; }"
GUARD = "if (X >= n) return;"
TILE = "#define SIZE local_size_x = 8, local_size_y = 8"
POINTERS = "#define PUSH Words p, q; uint n;"
IMAGE = "layout(binding = 2, r32ui) uniform uimage2D image;"
TABLE = "layout(binding = 2) buffer T { uint v[]; } table[];"

BY_MAGIC = (
    "uint high, low; umulExtended(X, m, high, low); uint row = (high + X) >> k;"
    "a[1000 * row + (X - row * n)] = 1;"
)

# name: (body, declarations, dispatch, expected)
CASES = {
    "unguarded": ("a[X] = 1;", "", "groups=2", "write buffer0 0..512 exact"),
    "guarded": (GUARD + "a[m + X] = 1;", "", "groups=2 push=70,5", "write buffer0 20..300 exact"),
    "signed_guard": (
        "int i = int(X); if (i < int(n)) a[i] = 1;",
        "",
        "groups=2 push=70",
        "write buffer0 0..280 exact",
    ),
    "negative_limit": ("if (int(X) < int(n)) a[X] = 1;", "", "groups=2 push=-1", ""),
    "nothing_passes": (GUARD + "a[X] = 1;", "", "groups=2 push=0", ""),
    "no_groups": ("a[0] = 1;", "", "groups=2,0", ""),
    "base": (GUARD + "a[X] = 1;", "", "groups=2 base=1 push=100", "write buffer0 256..400 exact"),
    "base_past_the_guard": (GUARD + "a[X] = 1;", "", "groups=2 base=1 push=64", ""),
    "indirect": (GUARD + "a[X] = 1;", "", "push=100 witness=0,9", "write buffer0 0..400"),
    "indirect_unguarded": ("a[X] = 1;", "", "", "write buffer0 0.."),
    "strided": ("a[3 * X + 1] = 1;", "", "groups=1", "write buffer0 4..764 4/12 exact"),
    "pairs": ("a[2 * X] = 1; a[2 * X + 1] = 1;", "", "groups=1", "write buffer0 0..512 exact"),
    "gap": ("a[3 * X] = 1; a[3 * X + 2] = 1;", "", "groups=1", "write buffer0 0..768"),
    "two_halves": (
        "a[X] = 1; a[X + 512] = 1;",
        "",
        "groups=1",
        "write buffer0 0..256 exact; write buffer0 2048..2304 exact",
    ),
    "two_slices": (
        "b[0] = a[n + X] + a[m + X];",
        "",
        "groups=1 push=0,1000",
        "read buffer0 0..256 exact; read buffer0 4000..4256 exact; write buffer1 0..4 exact",
    ),
    "index_wraps_to_the_start": ("a[n + X] = 1;", "", "groups=1 push=-10", "write buffer0 0..216"),
    "offset_wraps": ("a[n + X] = 1;", "", "groups=1 push=0x40000000", "write buffer0 0.."),
    "wrap_cancels": ("a[n + X + m] = 1;", "", "groups=1 push=-10,20", "write buffer0 40..296"),
    "reversed": (GUARD + "a[n - 1 - X] = 1;", "", "groups=2 push=70", "write buffer0 0..280"),
    "window": (
        "if (X >= m && X <= n) a[X] = 1;",
        "",
        "groups=2 push=70,10",
        "write buffer0 40..284",
    ),
    "one_invocation": ("if (X == n) a[X] = 1;", "", "groups=2 push=9", "write buffer0 36..40"),
    "scaled_guard": ("if (4 * X < n) a[X] = 1;", "", "groups=1 push=41", "write buffer0 0..44"),
    "what_is_left": (
        "if (int(LOCAL) < int(n) - int(GROUP * 64)) a[m + X] = 1;",
        "",
        "groups=3 push=100,10",
        "write buffer0 40..440",
    ),
    "what_is_left_at_most": (
        "if (LOCAL < min(64, n - GROUP * 64)) a[m + X] = 1;",
        "",
        "groups=2 push=100,10",
        "write buffer0 40..440",
    ),
    "what_is_left_wraps": (
        "if (LOCAL < min(64, n - GROUP * 64)) a[m + X] = 1;",
        "",
        "groups=3 push=100,10",
        "write buffer0 40..808",
    ),
    "row_guard": (
        "uint row = X / k; if (row >= m && row < n) a[X] = 1;",
        "",
        "groups=2 push=10,2,7",
        "write buffer0 56..280",
    ),
    "wide_guard": (
        "uint64_t i = X; if (i < uint64_t(n) + m) a[uint(i)] = 1;",
        "",
        "groups=1 push=7,3",
        "write buffer0 0..40",
    ),
    "rows": (
        "if (X >= n || Y >= m) return; a[Y * k + X] = 1;",
        TILE,
        "groups=2,2 push=10,9,100",
        "write buffer0 0..3240 40/400",
    ),
    "columns_of_a_matrix": (
        "if (X < n) a[Y * 100 + m + X] = 1;",
        TILE,
        "groups=2,1 push=10,30 witness=560,999",
        "write buffer0 120..2960 40/400 witness 920..924 by 0,2,0",
    ),
    "rows_that_touch": ("a[Y * n + X] = 1;", TILE, "groups=1 push=8", "write buffer0 0..256"),
    "rows_upwards": (
        "a[m - Y * n + X] = 1;",
        TILE,
        "groups=1 push=10,70",
        "write buffer0 0..312 32/40",
    ),
    "rows_that_wrap": (
        "a[(Y * n + X) % 0x10000000] = 1; uint i = Y * n + X; if (i < 99) b[i] = 1;",
        TILE,
        "groups=1 push=0x80000010",
        "write buffer0 0..1073741824; write buffer1 0..396",
    ),
    "planes_of_rows": (
        "for (uint z = 0; z < 2; z++) a[z * m + Y * n + X] = 1;",
        TILE,
        "groups=1 push=40,500",
        "write buffer0 0..3152 32/80",
    ),
    "one_channel": (
        GUARD + "a[X * m + k] = 1;",
        "",
        "groups=1 push=10,3,2",
        "write buffer0 8..120 4/12",
    ),
    "run_for_each_group": (
        "for (uint i = LOCAL; i < n; i += 64) a[GROUP * m + i] = 1;",
        "",
        "groups=3 push=100,256",
        "write buffer0 0..2448 400/1024",
    ),
    "fields_behind_a_loaded_count": (
        "if (X < a[0]) { items[X].speed.x = 1; items[X].speed.z = 1; }",
        "struct Item { vec4 place; vec3 speed; }; layout(binding = 2) buffer I { Item items[]; };",
        "groups=1",
        "read buffer0 0..4 exact; write buffer2 16..2044 12/32",
    ),
    "fields_by_byte_offset": (
        "a[(X * 16 + n) >> 2] = 1;",
        "",
        "groups=1 push=8",
        "write buffer0 8..1020 4/16",
    ),
    "columns_behind_a_pointer": (
        "p.v[Y * n + X] = 1;",
        f"{TILE}\n{POINTERS}",
        "groups=1 push=1000,0,0,0,10",
        "write pointer0 1000..1312 32/40",
    ),
    "vector_guard": (
        "if (any(greaterThanEqual(uvec2(X, Y), uvec2(n, m)))) return; a[Y * 16 + X] = 1;",
        TILE,
        "groups=2,2 push=10,9",
        "write buffer0 0..552 40/64",
    ),
    "remainder_by_hand": ("a[X - X / n * n] = 1;", "", "groups=2 push=10", "write buffer0 0..40"),
    "remainder_with_a_shortcut": (
        "a[X - (X < n ? 0 : X / n) * n] = 1;",
        "",
        "groups=2 push=10",
        "write buffer0 0..40",
    ),
    "division_by_magic": (
        BY_MAGIC,
        "",
        "groups=2 push=10,2576980378,4 witness=4036,9999",
        "write buffer0 0..48040 40/4000 witness 4036..4040 by 19,0,0",
    ),
    "division_by_wrong_magic": (
        BY_MAGIC,
        "",
        "groups=2 push=10,0,4",
        "write buffer0 0..",
    ),
    "clamped": (
        "a[clamp(int(X) - 3, 2, int(n))] = 1;",
        "",
        "groups=1 push=20",
        "write buffer0 8..84",
    ),
    "selected": ("a[X < n ? X : 0] = 1;", "", "groups=2 push=20", "write buffer0 0..80"),
    "loaded": (
        "b[a[X]] = 1;",
        "",
        "groups=1",
        "read buffer0 0..256 exact; write buffer1 0..",
    ),
    "loaded_and_checked": (
        "uint i = a[0]; if (i < n) b[m + i] = 1;",
        "",
        "groups=1 push=10,100 witness=400,440",
        "read buffer0 0..4 exact; write buffer1 400..440",
    ),
    "paths_rejoin": (
        "if (a[X] > 5) b[0] = 1; a[X] = 0;",
        "",
        "groups=1",
        "read buffer0 0..256 exact; write buffer1 0..4; write buffer0 0..256 exact",
    ),
    "uniform_branch": (
        "if (n == 1) a[X] = 1; else b[X] = 1;",
        "",
        "groups=1 push=2",
        "write buffer1 0..256",
    ),
    "switch": (
        "uint i; switch (n) { case 0: i = 5; break; case 1: i = 7; break; default: i = 9; }"
        "a[i] = 1;",
        "",
        "groups=1 push=1",
        "write buffer0 28..32",
    ),
    "length": ("b[0] = a.length();", "", "groups=1", "write buffer1 0..4 exact"),
    "length_guard": (
        "if (X < a.length()) a[X] = 1;",
        "",
        "groups=1 size=40 witness=36,256",
        "write buffer0 0..256 witness 36..40 by 9,0,0",
    ),
    "no_witness_past_the_length": (
        "if (X < a.length()) a[X] = 1;",
        "",
        "groups=1 size=40 witness=40,256",
        "write buffer0 0..256",
    ),
    "specialized_away": (
        "if (ON && COUNT > 2) a[0] = 1; b[COUNT * 2] = 1;",
        "layout(constant_id = 3) const bool ON = true;layout(constant_id = 4) const int COUNT = 9;",
        "groups=1 spec=4,2",
        "write buffer1 16..20 exact",
    ),
    "specialized_size": (
        "a[X] = 1;",
        "#define SIZE local_size_x_id = 1",
        "groups=2 spec=1,5",
        "write buffer0 0..40 exact",
    ),
    "counted_loop": (
        "for (uint i = 0; i < 4; i++) a[m + 4 * X + i] = 1;",
        "",
        "groups=1 push=0,10 witness=72,76",
        "write buffer0 40..1064 witness 72..76 by 2,0,0",
    ),
    "grid_stride": (
        "for (uint i = X; i < n; i += 64 * gl_NumWorkGroups.x) a[i] = 1;",
        "",
        "groups=2 push=1000 witness=3996,9999",
        "write buffer0 0..4000 witness 3996..4000 by 103,0,0",
    ),
    "second_counter": (
        "uint at = m; for (int i = int(n); i > 0; i--) { a[at] = 1; at += k; }",
        "",
        "groups=1 push=5,10,3",
        "write buffer0 40..92 4/12",
    ),
    "counter_after_its_loop": (
        "uint at = 0; for (uint i = 0; i < n; i++) for (uint j = 0; j < 3; j++) a[at++] = 1;",
        "",
        "groups=1 push=5",
        "write buffer0 0..60",
    ),
    "second_loop_goes_on": (
        "uint at = m; for (uint i = 0; i < n; i++) at++; for (uint i = 0; i < k; i++) a[at++] = 1;",
        "",
        "groups=1 push=5,10,3 witness=0,99",
        "write buffer0 60..72 witness 60..64 by 0,0,0",
    ),
    "rows_of_a_pushed_length": (
        "uint at = m; for (uint i = 0; i < n; i++) for (uint j = 0; j < k; j++) a[at++] = 1;",
        "",
        "groups=1 push=5,10,3",
        "write buffer0 40..100",
    ),
    "loop_may_break": (
        "for (uint i = 0; i < n; i++) { b[i] = 1; if (a[0] == 0) break; }",
        "",
        "groups=1 push=5 witness=4,20",
        "read buffer0 0..4; write buffer1 0..20",
    ),
    "loop_skips_its_limit": (
        "uint at = 0; for (uint i = 0; i < n; i += 2) a[at++] = 1;",
        "",
        "groups=1 push=-1",
        "write buffer0 0..",
    ),
    "halving": (
        "for (uint s = n; s > 0; s >>= 1) a[s] = 1;",
        "",
        "groups=1 push=32",
        "write buffer0 4..132",
    ),
    "after_a_return_from_a_loop": (
        "a[X] = find();",
        FIND,
        "groups=1 push=9 witness=8,12",
        "read buffer1 0..36; write buffer0 0..256 exact witness 8..12 by 2,0,0",
    ),
    "index_returned_from_a_loop": (
        "a[find()] = 1;",
        FIND,
        "groups=1 push=9 witness=8,12",
        "read buffer1 0..36; write buffer0 0..36",
    ),
    "calls_and_locals": (
        "S s = S(uvec2(0), 0); move(s); if (inside(s)) a[s.at.y + s.more] = 1;",
        "struct S { uvec2 at; uint more; }; void move(inout S s) { s.at.y = X; s.more = m; }"
        "bool inside(S s) { if (s.at.y >= n) return false; return true; }",
        "groups=1 push=10,5",
        "write buffer0 20..60 exact",
    ),
    "push_array": (
        "a[starts[GROUP]] = 1;",
        "#define PUSH uint starts[4];",
        "groups=2 push=10,20,900,0",
        "write buffer0 40..84",
    ),
    "narrow_push": (
        "a[uint(high) + uint(low)] = 1;",
        "#define PUSH uint16_t low; uint8_t high;",
        "groups=1 push=0x7050003",
        "write buffer0 32..36",
    ),
    "two_variables_on_a_binding": (
        "a[0] = 1; wide[2] = uvec4(0);",
        "layout(binding = 0) buffer Wide { uvec4 wide[]; };",
        "groups=1",
        "write buffer0 0..4 exact; write buffer0 32..48 exact",
    ),
    "struct_member": (
        "items[X].speed = vec3(0);",
        "struct Item { vec4 place; vec3 speed; }; layout(binding = 2) buffer I { Item items[]; };",
        "groups=1",
        "write buffer2 16..2044 12/32 exact",
    ),
    "row_major_column": (
        "b[0] = uint(length(matrix[1]));",
        "layout(binding = 2, row_major) uniform U { mat4 matrix; };",
        "groups=1",
        "read uniform2 4..56; write buffer1 0..4 exact",
    ),
    "atomics": (
        "atomicAdd(a[n], 1); atomicCompSwap(b[0], 1, 2);",
        "",
        "groups=1 push=3",
        "atomic buffer0 12..16 exact; atomic buffer1 0..4",
    ),
    "output_parameter": (
        "modf(float(n), floats[2]);",
        "layout(binding = 2) buffer F { float floats[]; };",
        "groups=1",
        "write buffer2 8..12 exact",
    ),
    "subgroups": (
        "a[gl_SubgroupID * 100 + gl_SubgroupInvocationID] = 1;",
        "",
        "groups=1 witness=404,408",
        "write buffer0 0..528 128/400 witness 404..408 by 33,0,0",
    ),
    "elected": (
        "if (subgroupElect()) a[2 * GROUP + gl_SubgroupID] = 1;",
        "",
        "groups=2 witness=12,16",
        "write buffer0 0..16 witness 12..16 by 96,0,0",
    ),
    "from_another_lane": (
        "uint i = subgroupBroadcast(X, 9); if (LOCAL < 5) a[m + i] = 1;",
        "",
        "groups=2 push=0,10 witness=40,999",
        "write buffer0 40..552",
    ),
    "ballot_count": (
        "a[m + subgroupBallotBitCount(subgroupBallot(X > n))] = 1;",
        "",
        "groups=1 push=0,10",
        "write buffer0 40..172",
    ),
    "subgroups_of_any_size": (
        "a[gl_SubgroupID] = 1;",
        "",
        "groups=1 subgroup=8,32 witness=0,32",
        "write buffer0 0..32",
    ),
    "pointers": (
        "if (X < n) q.v[X] = p.v[X + 1];",
        POINTERS,
        "groups=1 push=1000,0,2000,1,10",
        "read pointer0 1004..1044 exact; write pointer8 4294969296..4294969336 exact",
    ),
    "pointer_from_uint64": (
        "Words(address + 8 * uint64_t(X)).v[0] = 1;",
        "#define PUSH uint64_t address;",
        "groups=1 push=1000,0",
        "write pointer0 1000..1508 4/8 exact",
    ),
    "pointer_from_uvec2": (
        "Words(address).v[X] = 1;",
        "#define PUSH uint n; uvec2 address;",
        "groups=1 push=0,1000,0",
        "write pointer4 1000..1256 exact",
    ),
    "pointer_with_a_carry": (
        "uint carry; uint low = uaddCarry(address.x, 4 * X, carry);"
        "Words(uvec2(low, address.y + carry)).v[0] = 1;",
        "#define PUSH uvec2 address;",
        "groups=1 push=1000,0",
        "write pointer0 1000..1256 exact",
    ),
    "chosen_pointer": (
        "Words to = n == 0 ? p : q; to.v[X] = 1;",
        POINTERS,
        "groups=1 push=1000,0,2000,0,1",
        "write pointer8 2000..2256",
    ),
    "narrow_counter_drifts": (
        "uint8_t at = uint8_t(0); for (uint i = 0; i < 300; i++) {"
        "if (i == 256) b[uint(at)] = 1; if (a[i] > 0) at++; }",
        "",
        "groups=1",
        "read buffer0 0..1200; write buffer1 0..1024",
    ),
    "advancing_pointer": (
        "Words to = p; for (uint i = 0; i < n; i++) { to.v[0] = 1; to = Words(uint64_t(to) + 8); }",
        POINTERS,
        "groups=1 push=1000,0,0,0,3",
        "write pointer0 1000..1020 4/8",
    ),
    "pointer_and_loaded_offset": (
        "Words(uint64_t(p) + a[0]).v[1] = 1;",
        POINTERS,
        "groups=1 push=1000,0",
        "read buffer0 0..4 exact; write pointer0 1004..",
    ),
    "null_pointer": ("p.v[X] = 1;", POINTERS, "groups=1 push=0,0", ""),
    "constant_address_and_no_offset": (
        "Words(0x500000000ul + offset).v[X] = 1;",
        "#define PUSH uint64_t offset;",
        "groups=1 push=0,0",
        "write pointer0 21474836480..21474836736",
    ),
    "either_may_be_the_pointer": (
        "Words(address + packUint2x32(uvec2(a[0], a[1]))).v[0] = 1;",
        "#define PUSH uint64_t address;",
        "groups=1 push=8,0",
        "read buffer0 0..8 exact; write pointer0 unresolved",
    ),
    "linked_list": (
        "for (Node at = head; at.value != 0; at = at.next) a[0] = 1;",
        "#define PUSH uvec2 start;\n#define head Node(start)\nlayout(buffer_reference) buffer Node;"
        "layout(buffer_reference) buffer Node { Node next; uint value; };",
        "groups=1 push=1024,0",
        "read pointer0 1024..1036; write buffer0 0..4; unresolved: a pointer is loaded from memory",
    ),
    "array_elements": (
        "table[m].v[X] = table[n].v[0] + table[k].v[0];",
        TABLE,
        "groups=1 push=3,4,900",
        "read buffer2 0..4 element=3..4 exact; read buffer2 0..4 element=900..901 exact; "
        "write buffer2 0..256 element=4..5 exact",
    ),
    "element_by_group": (
        "table[n + GROUP].v[0] = 1;",
        TABLE,
        "groups=3 push=5",
        "write buffer2 0..4 element=5..8",
    ),
    "unknown_element": (
        "table[nonuniformEXT(a[X])].v[0] = 1;",
        TABLE,
        "groups=1",
        "read buffer0 0..256 exact; write buffer2 0..4 element=0..",
    ),
    "texels": (
        "imageStore(image, ivec2(n + X, Y), uvec4(0));",
        f"{TILE}\n{IMAGE}",
        "groups=2,1 push=16 witness=20,21",
        "write image2 16..32 y=0..8 witness 20..21 by 4,0,0",
    ),
    "image_border": (
        "b[0] = imageLoad(image, ivec2(X, Y) - 1).x;",
        f"{TILE}\n{IMAGE}",
        "groups=1",
        "read image2 0..7 y=0..7; write buffer1 0..4 exact",
    ),
    "image_size_guard": (
        "if (all(lessThan(ivec2(X, Y), imageSize(image)))) imageAtomicAdd(image, ivec2(X, Y), 1);",
        f"{TILE}\n{IMAGE}",
        "groups=1 size=5,5 witness=4,8",
        "atomic image2 0..8 y=0..8 witness 4..5 by 4,0,0",
    ),
    "fetch": (
        "b[0] = texelFetchOffset(layers, ivec3(X, 0, n), 2, ivec2(1, 3)).x;",
        "layout(binding = 2) uniform usampler2DArray layers;",
        "groups=1 push=6",
        "read sampled2 1..65 y=3..4 z=6..7 level=2..3; write buffer1 0..4 exact",
    ),
    "sampling": (
        "b[0] = textureLod(usampler2D(colors, linear), vec2(0), 0).x;",
        "layout(binding = 2) uniform utexture2D colors;layout(binding = 3) uniform sampler linear;",
        "groups=1",
        "read sampled2 0.. y=0.. level=0..; write buffer1 0..4 exact",
    ),
    "texel_buffers": (
        "imageStore(to, int(X), texelFetch(from, int(n)));",
        "layout(binding = 2) uniform usamplerBuffer from;"
        "layout(binding = 3, r32ui) uniform uimageBuffer to;",
        "groups=1 push=7",
        "read texels2 7..8; write storage_texels3 0..64",
    ),
}


@pytest.mark.parametrize("level", ["-O0", "-O"])
@pytest.mark.parametrize("name", CASES)
def test_touches(lab, name, level):
    body, declarations, dispatch, expected = CASES[name]
    # The optimizer may reorder the accesses.
    found = plan_of(glsl(lab, body, declarations, level), dispatch)
    assert sorted(found.split("; ")) == sorted(expected.split("; "))


def test_a_plan_describes_its_shader(lab):
    body = f"{GUARD} tile[LOCAL] = 0; atomicAdd(b[a[X]], 1);"
    module = glsl(lab, body, "shared uint tile[64]; shared vec4 unused[9];")
    line = f"test.comp:26 void main() {{ {body} }}"
    assert plan_of(module, "groups=100 push=70 info=1").split("; ", 2)[2] == (
        "workgroup 64x1x1 shared 256 push 4 active 70; source test.comp; "
        f"slot A layer_axis 0 atomic_bytes 0 {line}; "
        f"slot B layer_axis 0 atomic_bytes 4 (the index is loaded from binding 0) {line}"
    )


def test_a_fragment_shader_has_no_known_ids(lab):
    source = """#version 450
    layout(binding = 0) buffer A { uint a[]; };
    layout(binding = 1, input_attachment_index = 0) uniform usubpassInput color;
    void main() { a[3] = subpassLoad(color).x; }"""
    found = plan_of(lab.shader("test.frag", source), "model=4 witness=0,99")
    assert found == "read attachment1 0.. y=0.. z=0..; write buffer0 12..16"


def test_hlsl_byte_buffers(lab):
    source = """
    [[vk::binding(0)]] RWByteAddressBuffer bytes;
    [[vk::push_constant]] cbuffer Push { uint count; uint start; };
    [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
        if (id.x < count) bytes.Store2(start + id.x * 8, uint2(1, 2));
    }"""
    module = lab.shader("test.comp", source, "-x", "hlsl")
    assert plan_of(module, "groups=1 push=10,400") == "write buffer0 400..480"
