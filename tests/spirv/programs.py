"""Random GLSL programs that store at computed indices, free of undefined behaviour."""

import random

IDS = ["gl_GlobalInvocationID", "gl_LocalInvocationID", "gl_WorkGroupID", "gl_NumWorkGroups"]
STATE = ["a", "b", "pair.x", "pair.y", "box.first", "box.rest[1]", "shared_by_calls"]
UNSIGNED = [
    *["({0} + {1})"] * 8,
    *["({0} * {small}u + {1})"] * 4,
    "({0} - {1})",
    "({0} * {1})",
    "({0} / {small}u)",
    "({0} % {small}u)",
    "({0} / max({1}, 1u))",
    "({0} % max({1}, 1u))",
    "({0} - {0} / {small}u * {small}u)",
    "({0} - {0} / max({1}, 1u) * max({1}, 1u))",
    "({0} << {small}u)",
    "({0} >> {small}u)",
    "({0} << ({1} & 7u))",
    "({0} >> ({1} & 31u))",
    "({0} & {1})",
    "({0} & {mask}u)",
    "({0} | {1})",
    "(({0} << 3) | ({1} & 7u))",
    "({0} ^ {1})",
    "(~{0})",
    "min({0}, {1})",
    "max({0}, {1})",
    "clamp({0}, 2u, {small}u + 2u)",
    "uint(min(int({0}), int({1})))",
    "uint(clamp(int({0}) - 3, 0, int({1} & 63u)))",
    "uint(abs(int({0}) - 9))",
    "uint((int({0}) - 5) / {small})",
    "uint((int({0}) & 0x7fffffff) % {small})",
    "uint((int({0}) - 7) >> ({1} & 3u))",
    "bitfieldExtract({0}, 1, {small})",
    "uint(bitfieldExtract(int({0}), 2, {small}) + 40)",
    "uint(findMSB({0}) + findLSB({1}) + bitCount({0}))",
    "high_half({0}, {1})",
    "uint((uint64_t({0}) * {1} + 5ul) / {small}ul)",
    "uint((int64_t(int({0})) - 3l) >> 1)",
    "unpackUint2x32(packUint2x32(uvec2({0}, {1})) + 0xfffffff0ul).y",
    "uvec3({0}, {1}, 4u)[({0} + b) % 3u]",
    "box.rest[({0} + b) % 3u]",
    "p[({0} + b) % 8u]",
    "data[({0} + b) % 64u]",
]
LOOPS = [
    "for (uint {i} = {start}; {i} < {limit}; {i} += {small}u)",
    "for (uint {i} = 0u; {i} < {small}u; {i}++)",
    "for (uint {i} = 0u; {i} <= {limit} % 9u; {i}++)",
    "for (uint {i} = {start}; {i} < {limit}; {i} += 1u + p[7] % 64u)",
    "for (uint {i} = {start}, end = {i} + {small}u; {i} < end; {i} += 2u)",
    "for (uint {i} = {start} % 12u; {i} > 0u; {i}--)",
    "for (uint {i} = {start} % 12u; {i} != 12u; {i}++)",
    "for (uint {i} = {start} % 12u; int({i}) >= 0; {i} -= {small}u)",
    "for (uint {i} = {start} - 4u; int({i}) < int({limit}); {i} += 7u)",
    "for (uint {i} = {start}; {i} > 0u; {i} >>= 2)",
    "for (uint {i} = 1u; {i} < {limit} % 99u; {i} *= 2u)",
]
FRAME = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = {size[0]}, local_size_y = {size[1]}, local_size_z = {size[2]}) in;
#include "generated.glsl"
struct Box {{ uint first; uint rest[3]; }};
uint shared_by_calls = 3u;
uint high_half(uint x, uint y) {{ uint high, low; umulExtended(x, y, high, low); return high; }}
uint helper(inout uint a, uint b, uvec2 pair, inout Box box) {{
{helper}
return a + b;
}}
void main() {{
uint a = gl_GlobalInvocationID.x, b = p[0];
uvec2 pair = gl_GlobalInvocationID.xy;
Box box = Box(1u, uint[3](p[1], 2u, gl_LocalInvocationIndex));
{main}
}}
"""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.counters: list[str] = []
        self.seen: list[str] = []  # Reused, so that conditions and indices have parts in common.
        self.in_helper = True
        self.stores = 0

    def small(self) -> int:
        return self.random.choice([1, 2, 2, 3, 4, 4, 5, 8, 13])

    def leaf(self) -> str:
        pick = self.random.choice
        return pick(
            [
                "gl_GlobalInvocationID.x",
                f"{pick(IDS)}.{pick('xxyz')}",
                f"p[{self.random.randrange(8)}]",
                f"{pick([0, 1, 7, 20, 64, 100])}u",
                pick(STATE),
                pick(self.counters or STATE),
                pick(self.counters or ["gl_LocalInvocationIndex"]),
            ]
        )

    def value(self, depth: int = 2) -> str:
        if self.seen and self.random.random() < 0.3:
            return self.random.choice(self.seen[-4:])
        if depth == 0 or self.random.random() < 0.25:
            return self.leaf()
        parts = self.value(depth - 1), self.value(depth - 1)
        if self.random.random() < 0.06:
            return f"({self.condition(0)} ? {parts[0]} : {parts[1]})"
        mask = self.random.choice([1, 15, 0x38, 0x55, 0xFFFFFFF8])
        return self.random.choice(UNSIGNED).format(*parts, small=self.small(), mask=mask)

    def condition(self, depth: int = 1) -> str:
        if depth and self.random.random() < 0.3:
            joint = self.random.choice(["&&", "||", "&& !", "!="])
            return f"({self.condition(depth - 1)} {joint} {self.condition(depth - 1)})"
        left, right = self.value(1), self.random.choice([self.value(1), self.leaf()])
        if len(left) < 100:
            self.seen.append(left)
        if self.random.random() < 0.15:  # A check of what is left after the earlier workgroups.
            rest = f"({self.leaf()} - {right})"
            self.seen.append(f"({left} + {right})")
            right = self.random.choice([rest, f"min({self.leaf()}, {rest})"])
        elif self.random.random() < 0.15:
            left = f"({left} / {self.random.choice(['3u', 'max(p[6], 1u)', 'max(a, 1u)'])})"
        test = self.random.choice(["<", "<", "<", "<=", ">", ">=", "==", "!="])
        cast = self.random.choice(["uint", "uint", "int", "uint64_t"])
        return f"({cast}({left}) {test} {cast}({right}))"

    def store(self) -> str:
        self.stores += 1
        return f"STORE({2 + self.stores % 6}, not_constant({self.value()}));"

    def leave(self) -> str:
        ways = [f"return {self.value(1)};" if self.in_helper else "return;"]
        return self.random.choice(ways + ["break;", "continue;"] * 2 * bool(self.counters))

    def loop(self, depth: int) -> str:
        i = f"i{len(self.counters)}"
        start, limit, seen = self.value(1), self.value(1), list(self.seen)
        self.counters.append(i)
        body = self.block(depth)
        self.counters.pop()
        self.seen = seen
        if self.random.random() < 0.15:
            return (
                f"{{ uint {i} = {start}; do {{ BURN; {body} }} while (++{i} < {limit}); b = {i}; }}"
            )
        if self.random.random() < 0.2:
            counted = f"for (; {i} < {limit}; {i}++) {{ BURN; {body} }}"
            return f"{{ uint {i} = {start}; {counted} {self.random.choice(STATE)} = {i}; }}"
        head = self.random.choice(LOOPS).format(i=i, start=start, limit=limit, small=self.small())
        return f"{head} {{ BURN; {body} }}"

    def statement(self, depth: int) -> str:
        target = self.random.choice([*STATE, "box.rest[b % 3u]", "pair[a & 1u]"])
        kind = self.random.randrange(12 if depth else 7)
        if kind < 3:
            return self.store()
        if kind < 6:
            return f"{target} {'=' if kind == 3 else '+='} {self.value(1 if kind < 5 else 0)};"
        if kind == 6:
            return f"if {self.condition()} {self.leave()}"
        if kind == 7:
            return f"if {self.condition()} {{ {self.block(depth - 1)} }}"
        if kind == 8 and self.random.random() < 0.3:
            cases = self.value(1), self.block(0), self.block(0), self.block(0)
            return "switch ({} % 5u) {{ case 1u: {} case 3u: {} break; default: {} }}".format(
                *cases
            )
        if kind == 8:
            return f"if {self.condition()} {{ {self.block(depth - 1)} }} else {{ {self.block(0)} }}"
        if kind == 9 and not self.in_helper:
            return f"b = helper(a, {self.value(1)}, pair.yx, box);"
        return self.loop(depth - 1)

    def block(self, depth: int) -> str:
        return "\n".join(self.statement(depth) for _ in range(self.random.randint(1, 3)))

    def plain(self) -> str:
        """The shapes that have a closed form, and their near misses."""
        pick = self.random.choice
        x = "gl_GlobalInvocationID.x"
        lines = [pick(["", f"if ({x} >= p[0]) return;", f"if (int({x}) >= int(p[0])) return;"])]
        for binding in range(2, 8):
            index = f"{pick(['0u', 'p[1]', 'p[2]'])} + {pick([0, 1, 1, 2, 3])}u * {x}"
            offsets = pick([[0], [5], [0, 1], [0, 2], [-1]])
            lines += [f"STORE({binding}, int({index}) + {offset});" for offset in offsets]
        return "\n".join(lines)

    def row_index(self, pitch: str) -> str:
        pick = self.random.choice
        row = pick([*(f"{ids}.{axis}" for ids in IDS[:3] for axis in "xyy"), "i", self.value(1)])
        column = pick(["0u", "i", "gl_GlobalInvocationID.x", "gl_LocalInvocationID.x"])
        index = f"{row} * {pitch} {pick('++-')} {column} + {pick(['0u', '3u', 'p[1]'])}"
        plane = pick(["", "", " + gl_GlobalInvocationID.z * p[4]", " + gl_WorkGroupID.z * 600u"])
        scaled = pick(["{}", "{}", "({}) * 3u + 1u", "({}) >> 2", "({}) / 3u", "({}) * 8u >> 2"])
        return scaled.format(index + plane)

    def tiles(self) -> str:
        """Rows with gaps between them."""
        pick = self.random.choice
        lines = [pick(["", "if (gl_GlobalInvocationID.x >= p[0]) return;"])]
        lines.append(f"for (uint i = 0u; i < {pick(['2u', 'p[5] % 6u'])}; i++) {{")
        for binding in range(2, 8):
            pitches = ["p[2]", "p[3] * 12u", "-p[2]", "60u", "100u", "0xffffffecu", "0x60000001u"]
            pitch = pick(pitches)
            for _ in range(pick([1, 1, 2, 3])):
                index = self.row_index(pick([pitch, pitch, pick(pitches)]))
                lines.append(f"STORE({binding}, {index});")
        return "\n".join([*lines, "}"])

    def program(self) -> str:
        size = self.random.choice([(8, 1, 1), (16, 1, 1), (4, 2, 1), (3, 2, 2), (1, 1, 1)])
        helper = self.block(1)
        self.in_helper = False
        main = "\n".join([self.block(2), self.block(2), self.store()])
        kind = self.random.random()
        if kind < 0.3:
            main = self.plain() if kind < 0.1 else self.tiles()
        return FRAME.format(size=size, helper=helper, main=main)
