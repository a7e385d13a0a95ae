#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const float bias = 0.5;
layout(push_constant) uniform Sizes { uint count; } sizes;
layout(binding = 0) readonly buffer Values { float x[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    float sum = bias;
    for (uint i = 0; i < sizes.count; i++) {
        sum += x[row * sizes.count + i] * WEIGHT;
    }
    sums[row] = sum;
}
