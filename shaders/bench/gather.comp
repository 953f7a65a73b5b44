#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 1) buffer Table { uint word; } table[];

void main() {
    uint i = gl_GlobalInvocationID.x;
    words[i] = table[nonuniformEXT(words[i])].word;
}
