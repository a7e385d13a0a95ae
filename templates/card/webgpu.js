// Compiling and running foldcheck's shaders through WebGPU. Nothing here knows what a result means.

const STORAGE_BINDINGS = ["read-only-storage", "storage"];

// The browser has no WebGPU, or offers no adapter.
class Unavailable extends Error {}
// WebGPU objected to a call of ours, or ran out of memory. That says nothing about the GPU.
class Mistake extends Error {}

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

function toBase64(bytes) {
  return new Promise((done, fail) => {
    const reader = new FileReader();
    reader.onload = () => done(reader.result.slice(reader.result.indexOf(",") + 1));
    reader.onerror = () => fail(reader.error);
    reader.readAsDataURL(new Blob([bytes]));
  });
}

// Every browser that is built on Chromium goes by that name, since its version is Tint's.
async function describeBrowser() {
  const hints = await navigator.userAgentData?.getHighEntropyValues(["fullVersionList"]);
  const chromium = hints?.fullVersionList.find((each) => each.brand === "Chromium");
  const agent = navigator.userAgent;
  const versionAfter = (word) => agent.match(`${word}/([0-9.]+)`)?.[1];
  const [browser, version] = [
    ["Chromium", chromium?.version || versionAfter("Chrome")],
    ["Firefox", versionAfter("Firefox")],
    ["Safari", versionAfter("Version")],
  ].find(([, version]) => version) ?? ["another browser", ""];
  const systems = { Windows: "Windows", Android: "Android", iPhone: "iOS", CrOS: "ChromeOS" };
  Object.assign(systems, { Mac: "macOS", Linux: "Linux" });
  const system = Object.entries(systems).find(([sign]) => agent.includes(sign))?.[1] ?? "";
  return { browser, version, system };
}

async function describeAdapter(adapter) {
  const { vendor, architecture, description, driver } = adapter.info;
  const names = `${vendor} ${architecture} ${description}`;
  const isSoftware =
    Boolean(adapter.info.isFallbackAdapter ?? adapter.isFallbackAdapter) ||
    /swiftshader|llvmpipe|lavapipe|software|basic render|\bwarp\b/i.test(names);
  const hasF16 = adapter.features.has("shader-f16");
  const adapterFacts = { vendor, architecture, description, driver: driver ?? "" };
  return { ...adapterFacts, isSoftware, hasF16, ...(await describeBrowser()) };
}

class Gpu {
  static async open() {
    if (!navigator.gpu) throw new Unavailable("this browser has no WebGPU");
    const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
    if (!adapter) throw new Unavailable("this browser's WebGPU offers no GPU");
    const about = await describeAdapter(adapter);
    const requiredFeatures = about.hasF16 ? ["shader-f16"] : [];
    return new Gpu(await adapter.requestDevice({ requiredFeatures }), about);
  }

  constructor(device, about) {
    this.device = device;
    this.about = about;
    this.loss = null;
    device.lost.then((loss) => (this.loss = `the device was lost: ${loss.message}`));
    const entries = STORAGE_BINDINGS.map((type, binding) => ({
      binding,
      visibility: GPUShaderStage.COMPUTE,
      buffer: { type },
    }));
    this.bindings = device.createBindGroupLayout({ entries });
    this.layout = device.createPipelineLayout({ bindGroupLayouts: [this.bindings] });
  }

  // A pipeline of some of a shader's pieces, or why there is none.
  async pipelineOf(shader, pieces) {
    const code = shader.head + pieces.map((at) => shader.pieces[at]).join("") + shader.tail;
    this.device.pushErrorScope("validation");
    const module = this.device.createShaderModule({ code });
    const refusal = await this.device.popErrorScope();
    if (refusal) {
      const { messages } = await module.getCompilationInfo();
      const first = messages.find((each) => each.type === "error") ?? refusal;
      return { outcome: "refused", message: first.message };
    }
    const compute = { module, entryPoint: "main", constants: shader.overrides };
    try {
      const descriptor = { layout: this.layout, compute };
      return { pipeline: await this.device.createComputePipelineAsync(descriptor) };
    } catch (error) {
      if (!(error instanceof GPUPipelineError) || this.loss) throw error;
      return { outcome: error.reason === "internal" ? "crash" : "refused", message: error.message };
    }
  }

  // Pipelines that between them hold each piece that the browser takes, and why it fails the rest.
  // Each piece writes only its own results, so the pipelines can share one output.
  async compile(shader) {
    const compiled = { pipelines: [], failures: [] };
    let frame = null;
    const narrow = async (pieces) => {
      const { pipeline, ...failure } = await this.pipelineOf(shader, pieces);
      if (pipeline) return compiled.pipelines.push(pipeline);
      // What the browser refuses with no piece in it is no piece's fault.
      frame ??= this.pipelineOf(shader, []);
      if (!(await frame).pipeline) failure.outcome = "unsupported";
      if (pieces.length === 1 || failure.outcome === "unsupported") {
        return compiled.failures.push(...pieces.map((piece) => ({ piece, ...failure })));
      }
      const half = pieces.length >> 1;
      await Promise.all([pieces.slice(0, half), pieces.slice(half)].map(narrow));
    };
    const doubtful = new Set(shader.doubtful);
    const likely = [...shader.pieces.keys()].filter((at) => !doubtful.has(at));
    const groups = [likely, ...shader.doubtful.map((at) => [at])];
    await Promise.all(groups.filter((group) => group.length > 0).map(narrow));
    compiled.failures.sort((a, b) => a.piece - b.piece);
    return compiled;
  }

  // The output's bytes, once for each word of `fills` that it is filled with beforehand.
  async dispatch(pipelines, { workgroups, bytes }, input, fills) {
    const { device } = this;
    const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const buffers = [];
    const buffer = (size, usage) => {
      buffers.push(device.createBuffer({ size: Math.max(size, 8), usage: usage | COPY_DST }));
      return buffers.at(-1);
    };
    device.pushErrorScope("validation");
    device.pushErrorScope("out-of-memory");
    const operands = buffer(input.byteLength, STORAGE);
    device.queue.writeBuffer(operands, 0, input);
    const readback = buffer(bytes * fills.length, MAP_READ);
    const encoder = device.createCommandEncoder();
    for (const [attempt, fill] of fills.entries()) {
      const output = buffer(bytes, STORAGE | COPY_SRC);
      device.queue.writeBuffer(output, 0, new Uint32Array(bytes / 4).fill(fill));
      const entries = [operands, output].map((buffer, binding) => ({
        binding,
        resource: { buffer },
      }));
      const pass = encoder.beginComputePass();
      pass.setBindGroup(0, device.createBindGroup({ layout: this.bindings, entries }));
      for (const pipeline of pipelines) {
        pass.setPipeline(pipeline);
        pass.dispatchWorkgroups(workgroups);
      }
      pass.end();
      encoder.copyBufferToBuffer(output, 0, readback, attempt * bytes, bytes);
    }
    device.queue.submit([encoder.finish()]);
    try {
      const errors = await Promise.all([device.popErrorScope(), device.popErrorScope()]);
      const error = errors.find(Boolean);
      if (error && !this.loss) throw new Mistake(error.message);
      await readback.mapAsync(GPUMapMode.READ);
      const all = new Uint8Array(readback.getMappedRange());
      if (this.loss) throw new Error(this.loss);
      return fills.map((_, attempt) => all.slice(attempt * bytes, (attempt + 1) * bytes));
    } finally {
      for (const each of buffers) each.destroy();
    }
  }
}
