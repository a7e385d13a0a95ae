#version 450
layout(binding = 0) uniform sampler2D ground;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 shade;

// What rounding takes off a sum. `precise` forbids a compiler to cancel its terms.
float lost(float large, float small) {
    precise float sum = large + small;
    precise float rest = small - (sum - large);
    return rest;
}

void main() {
    float level = texture(ground, uv).x;
    shade = vec4(mod(level, 8.0), lost(level, uv.y), fwidth(level), 1.0);
}
