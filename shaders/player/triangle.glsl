// A corner of a triangle that covers the target.
vec4 corner(float depth) {
    int index = gl_VertexIndex % 3;
    return vec4(index == 1 ? 3 : -1, index == 2 ? 3 : -1, depth, 1);
}
