#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(constant_id = 0) const int STEPS = 2;
const int MORE = STEPS * 2;
struct Light { vec3 towards; float power; };
layout(binding = 0) buffer Io { mat2 turn; Light light; int n; vec2 turned; float lit[]; };

float floored(float a, float b) { return mod(a, b); }
float rounded(float a) { return round(a); }
bool is_odd(float a, float b) { return isnan(a) || isinf(b) || a != b; }
float split(float a, out float whole) { return modf(a, whole); }
void doubled(inout float a, float unread) { a *= 2.0; }
float listed(int at) { const float table[4] = float[](1.0, 2.0, 4.0, 8.0); return table[at]; }
uint8_t narrow(uint8_t a, int16_t b) { return a * uint8_t(b >> 1); }
uint fields(uint a) { return bitfieldInsert(bitfieldExtract(a, 4, 8), findMSB(a), 8, 8) + bitCount(a); }
uint high(uint a, uint b) { uint upper, lower; umulExtended(a, b, upper, lower); return upper; }
float joined(i16vec2 halves) { return intBitsToFloat(pack32(halves)); }
vec2 unpacked(vec2 a) { return unpackHalf2x16(packHalf2x16(a)); }
float16_t half_sum(float16_t a, float b) { return a + float16_t(b); }
double wide(double a, uint n) { return a * double(n); }
float chosen(int n, vec3 v) {
    switch (n) { case 0: return v.x; case 5: return -v.y; default: return v[n & 1]; }
}
float halved(float a) {
    for (int i = 0; i < 8 && a > 1.0; i++) a *= 0.5;
    return a;
}

void main() {
    float scratch[4];
    for (int i = 0; i < MORE; i++) scratch[i] = dot(light.towards, vec3(i));
    turned = turn * vec2(scratch[1], light.power);
    lit[n] = scratch[2];
}
