// Functions that are known to go wrong, each followed by its usual repair. The line above a pair has the
// kind of its hazard, the operation that is to blame, and any ranges.
enable f16;

// nan /
fn gelu(x: f16) -> f16 {
    let e = exp(1.5957691 * (x + 0.044715 * x * x * x));
    return 0.5 * x * (1.0 + (e - 1.0) / (e + 1.0));
}
fn gelu_mended(x: f16) -> f16 {
    return x / (1.0 + exp(-1.5957691 * (x + 0.044715 * x * x * x)));
}

// unbounded tanh
fn gelu_tanh(x: f32) -> f32 {
    return 0.5 * x * (1.0 + tanh(0.7978846 * (x + 0.044715 * x * x * x)));
}
fn gelu_tanh_mended(x: f32) -> f32 {
    return 0.5 * x * (1.0 + tanh(clamp(0.7978846 * (x + 0.044715 * x * x * x), -10.0, 10.0)));
}

// nan /
fn softmax(s: vec4f) -> vec4f {
    let e = exp(s);
    return e / (e.x + e.y + e.z + e.w);
}
fn softmax_mended(s: vec4f) -> vec4f {
    let e = exp(s - max(max(s.x, s.y), max(s.z, s.w)));
    return e / (e.x + e.y + e.z + e.w);
}

// nan - s=-inf..20
fn masked(s: vec2f) -> vec2f {
    let e = exp(s - max(s.x, s.y));
    return e / (e.x + e.y);
}
fn masked_mended(s: vec2f) -> vec2f {
    let e = exp(s - max(max(s.x, s.y), -1e30));
    return e / max(e.x + e.y, 1e-20);
}

// overflow exp
fn softplus(x: f32) -> f32 {
    return log(1.0 + exp(x));
}
fn softplus_mended(x: f32) -> f32 {
    return max(x, 0.0) + log(1.0 + exp(-abs(x)));
}

// nan /
fn sigmoid(x: f32) -> f32 {
    return exp(x) / (1.0 + exp(x));
}
fn sigmoid_mended(x: f32) -> f32 {
    return 1.0 / (1.0 + exp(-x));
}

// overflow exp
fn log_sum_exp(a: f32, b: f32) -> f32 {
    return log(exp(a) + exp(b));
}
fn log_sum_exp_mended(a: f32, b: f32) -> f32 {
    return max(a, b) + log(1.0 + exp(-abs(a - b)));
}

// overflow dot
fn rms_norm(v: vec4h) -> vec4h {
    return v * inverseSqrt(dot(v, v) / 4.0 + 1e-3);
}
fn rms_norm_mended(v: vec4h) -> vec4h {
    let w = vec4f(v);
    return vec4h(w * inverseSqrt(dot(w, w) / 4.0 + 1e-3));
}

// subnormal + v=-1..1
fn tiny_epsilon(v: vec2h) -> vec2h {
    let centred = v - (v.x + v.y) * 0.5;
    return centred * inverseSqrt(dot(centred, centred) * 0.5 + 1e-6);
}
fn tiny_epsilon_mended(v: vec2h) -> vec2h {
    let w = vec2f(v);
    let centred = w - (w.x + w.y) * 0.5;
    return vec2h(centred * inverseSqrt(dot(centred, centred) * 0.5 + 1e-6));
}

// cancellation -
fn variance(v: vec4f) -> f32 {
    let mean = (v.x + v.y + v.z + v.w) / 4.0;
    return dot(v, v) / 4.0 - mean * mean;
}
fn variance_mended(v: vec4f) -> f32 {
    let centred = v - (v.x + v.y + v.z + v.w) / 4.0;
    return dot(centred, centred) / 4.0;
}

// nan normalize
fn direction(v: vec3f) -> vec3f {
    return normalize(v);
}
fn direction_mended(v: vec3f) -> vec3f {
    return v / max(length(v), 1e-12);
}

// nan acos a=0.1..1 b=0.1..1
fn angle(a: vec3f, b: vec3f) -> f32 {
    return acos(dot(normalize(a), normalize(b)));
}
fn angle_mended(a: vec3f, b: vec3f) -> f32 {
    return atan2(length(cross(a, b)), dot(a, b));
}

// unbounded pow
fn gamma(c: f32) -> f32 {
    return pow(c, 2.2);
}
fn gamma_mended(c: f32) -> f32 {
    return pow(max(c, 0.0), 2.2);
}

// nan sqrt n=-1..1
fn unpacked_normal(n: vec2f) -> f32 {
    return sqrt(1.0 - dot(n, n));
}
fn unpacked_normal_mended(n: vec2f) -> f32 {
    return sqrt(saturate(1.0 - dot(n, n)));
}

// unbounded sin time=0..100000
fn wave(time: f32) -> f32 {
    return sin(time * 2.0);
}
fn wave_mended(time: f32) -> f32 {
    return sin(6.2831853 * (fract(time * 0.31830988 + 0.5) - 0.5));
}

// unbounded sin
fn hash(p: vec2f) -> f32 {
    return fract(sin(dot(p, vec2f(27.0, 61.0))) * 40000.0);
}
fn hash_mended(p: vec2f) -> f32 {
    let mixed = (u32(abs(p.x)) * 374761393u + u32(abs(p.y))) * 668265263u;
    return f32(mixed >> 8u) / 16777216.0;
}

// unbounded !=
fn without_nan(x: f32) -> f32 {
    return select(x, 0.0, x != x);
}
fn without_nan_mended(x: f32) -> f32 {
    return select(x, 0.0, (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u);
}

// cancellation - x=0..1
fn elu_slope(x: f32) -> f32 {
    return exp(-x) - 1.0;
}
fn elu_slope_mended(x: f32) -> f32 {
    return select(exp(-x) - 1.0, -x + 0.5 * x * x, x < 0.001);
}

// cancellation + b=1..10000 c=-1..0
fn small_root(b: f32, c: f32) -> f32 {
    return (-b + sqrt(b * b - 4.0 * c)) / 2.0;
}
fn small_root_mended(b: f32, c: f32) -> f32 {
    return -2.0 * c / (b + sqrt(b * b - 4.0 * c));
}

// nan * p=0..1
fn entropy(p: f32) -> f32 {
    return -p * log(p);
}
fn entropy_mended(p: f32) -> f32 {
    return -p * log(max(p, 1e-30));
}
