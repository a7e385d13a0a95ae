#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Values { float scale; float scaled; };

void main() {
    const i16vec2 halves = i16vec2(-16384s, 16256s);
    i16vec2 copy = halves;
    scaled = scale * intBitsToFloat(pack32(copy));
}
