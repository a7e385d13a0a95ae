enable f16;

fn gelu(x: f16) -> f16 {
    let e = exp(1.5957691 * (x + 0.044715 * x * x * x));
    return 0.5 * x * (1.0 + (e - 1.0) / (e + 1.0));
}

fn gelu_mended(x: f16) -> f16 {
    return x / (1.0 + exp(-1.5957691 * (x + 0.044715 * x * x * x)));
}
