// A shader in the manner of a real renderer, as its author would have it.
#define_import_path studio::post
#import studio::camera::{
    jitter,
    frame_number,
}

const PI = 3.141592653589793;
const TAU = 2.0 * PI;
const OCTAVES = 4;
const LUMA = vec3(0.2126, 0.7152, 0.0722);
const TO_WIDE_GAMUT = mat3x3<f32>(
    0.627, 0.069, 0.016,
    0.329, 0.920, 0.088,
    0.043, 0.011, 0.896,
);
const BLUR_WEIGHTS = array(1.0 / 16.0, 4.0 / 16.0, 6.0 / 16.0, 4.0 / 16.0, 1.0 / 16.0);

struct Light { direction: vec3f, intensity: f32, colour: vec3f }
struct Scene {
    @align(16) to_world: mat4x4f,
    lights: array<Light, 2>,
    light_count: u32,
    curve: u32,
    unused: array<vec4f, 512>,
}
struct Sum { total: f32, lost: f32 }
struct Hit { distance: f32, steps: u32 }

@group(0) @binding(0) var<uniform> scene: Scene;
override exposure: f32 = 1.5;
var<private> seed: u32 = 7u;

fn luminance(colour: vec3f) -> f32 { return dot(colour, LUMA); }

fn reinhard(colour: vec3f) -> vec3f { return colour / (1.0 + luminance(abs(colour))); }

fn filmic(colour: vec3f) -> vec3f {
    let wide = TO_WIDE_GAMUT * max(colour, vec3(0.0));
    return saturate(wide * (2.5 * wide + 0.03) / (wide * (2.4 * wide + 0.6) + 0.14));
}

fn encode_srgb(value: f32) -> f32 {
    if value <= 0.0031308 {
        return 12.92 * value;
    }
    return 1.055 * pow(value, 1.0 / 2.4) - 0.055;
}

fn tone_map(colour: vec3f) -> vec3f {
    var mapped = colour * exposure;
    switch scene.curve {
        case 0u: { mapped = reinhard(mapped); }
        case 1u, 2u: { mapped = filmic(mapped); }
        default: {}
    }
#ifdef DITHER
    mapped += jitter(frame_number);
#else
    mapped.g = max(mapped.g, 0.0);
#endif
    return mapped;
}

fn scramble(value: u32) -> u32 {
    var bits = value * 747796405u + 2891336453u;
    bits = ((bits >> ((bits >> 28u) + 4u)) ^ bits) * 277803737u;
    return (bits >> 22u) ^ reverseBits(bits) ^ countOneBits(bits);
}

fn next_random() -> f32 {
    seed = scramble(seed);
    return f32(seed) / f32(0xffffffffu);
}

fn corner(cell: vec2i) -> f32 {
    return f32(extractBits(scramble(bitcast<u32>(cell.x + 131 * cell.y)), 8u, 16u)) / 65536;
}

fn value_noise(p: vec2f) -> f32 {
    let cell = vec2i(floor(p));
    let t = smoothstep(vec2(0.0), vec2(1.0), fract(p));
    let low = mix(corner(cell), corner(cell + vec2(1, 0)), t.x);
    return mix(low, mix(corner(cell + vec2(0, 1)), corner(cell + 1), t.x), t.y);
}

fn fractal_noise(start: vec2f) -> f32 {
    var p = start;
    var amplitude = 0.5;
    var total = 0.0;
    for (var octave = 0; octave < OCTAVES; octave++) {
        total += amplitude * value_noise(p);
        p *= 2.0;
        amplitude *= 0.5;
    }
    return total;
}

fn disc_sample(u: vec2f) -> vec2f {
    let angle = TAU * (u.x - 0.5);
    return sqrt(u.y) * vec2(cos(angle), sin(angle));
}

fn accumulate(sum: ptr<function, Sum>, term: f32) {
    let corrected = term - (*sum).lost;
    let next = (*sum).total + corrected;
    (*sum).lost = (next - (*sum).total) - corrected;
    (*sum).total = next;
}

fn blur(samples: array<f32, 5>) -> f32 {
    var sum: Sum;
    for (var i = 0u; i < 5u; i++) {
        accumulate(&sum, samples[i] * BLUR_WEIGHTS[i]);
    }
    return sum.total;
}

fn inverse(m: mat3x3f) -> mat3x3f {
    let cofactors = mat3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return transpose(cofactors) * (1.0 / dot(m[0], cofactors[0]));
}

fn shade(normal: vec3f) -> vec3f {
    let world = (scene.to_world * vec4(normal, 0.0)).xyz;
    var colour = vec3(0.0);
    for (var i = 0u; i < min(scene.light_count, 2u); i++) {
        let light = scene.lights[i];
        let facing = dot(world, light.direction);
        if facing <= 0.0 || light.intensity == 0.0 { continue; }
        colour += light.colour * (light.intensity * facing / PI);
    }
    return colour;
}

fn march(origin: vec3f, direction: vec3f, most_steps: u32) -> Hit {
    var hit = Hit(0.0, 0u);
    while hit.steps < most_steps {
        let gap = length(origin + hit.distance * direction) - 0.5;
        if gap < 0.001 || gap > 100.0 { break; }
        hit.distance += gap;
        hit.steps++;
    }
    return hit;
}

@fragment
fn resolve(@location(0) normal: vec3f) -> @location(0) vec4f {
    let colour = tone_map(shade(normal));
    return vec4(encode_srgb(colour.r), encode_srgb(colour.g), encode_srgb(colour.b), 1.0);
}
