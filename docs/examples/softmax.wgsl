#define SIZE 64
@group(0) @binding(0) var<storage, read> scores: array<f32>;
@group(0) @binding(1) var<storage, read_write> weights: array<f32>;
@group(0) @binding(2) var<uniform> count: u32;
var<workgroup> partial: array<f32, SIZE>;

@compute @workgroup_size(SIZE)
fn main(@builtin(local_invocation_index) i: u32) {
    var largest = scores[0];
    for (var at = 1u; at < count; at++) { largest = max(largest, scores[at]); }
    var raised = 0.0;
    if i < count { raised = exp(scores[i] - largest); }
    partial[i] = raised;
    workgroupBarrier();
    for (var step = SIZE / 2u; step > 0; step /= 2) {
        if i < step { partial[i] += partial[i + step]; }
        workgroupBarrier();
    }
    if i < count { weights[i] = raised / partial[0]; }
}
