// Running every shader in turn, through refusals and lost devices, until done or stopped.

// Each loss resets the GPU, and Windows stops the machine after five resets in a minute.
const MOST_LOSSES = 3;
// Compiling takes most of the time, and a browser does that on several threads.
const COMPILED_AHEAD = Math.min(navigator.hardwareConcurrency ?? 2, 8);
const REOPENING_TRIES = 5;

const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

class Test {
  constructor(page, gpu) {
    this.page = page;
    this.gpu = gpu;
    this.adapter = gpu.about;
    const canRun = (at) => gpu.about.hasF16 || !page.shaders[at].needsF16;
    this.due = [...page.shaders.keys()].filter(canRun);
    this.ran = [];
    this.losses = [];
    this.ending = null;
    this.compiling = new Map();
  }

  // A shader that hangs is not waited for.
  run(onProgress) {
    return new Promise((done) => {
      this.end = (ending, why) => {
        if (!this.ending) Object.assign(this, { ending, why });
        this.gpu.device.destroy();
        done();
      };
      this.runAll(onProgress).then(
        () => this.end("finished"),
        (error) => this.end("failed", error.message),
      );
    });
  }

  stop() {
    this.end("stopped");
  }

  async runAll(onProgress) {
    for (const [done, shader] of this.due.entries()) {
      // After a loss, only one shader at a time can show which is the cause.
      const ahead = this.losses.length === 0 ? COMPILED_AHEAD : 0;
      for (const next of this.due.slice(done, done + 1 + ahead)) this.compiled(next);
      const hasRun = await this.attempt(shader);
      if (!hasRun && !this.ending) await this.attempt(shader);
      if (this.ending) return;
      onProgress(done + 1, this.due.length);
    }
  }

  compiled(shader) {
    if (!this.compiling.has(shader)) {
      const promise = this.gpu.compile(this.page.shaders[shader]);
      // Its failure is heard when its turn comes.
      promise.catch(() => {});
      this.compiling.set(shader, promise);
    }
    return this.compiling.get(shader);
  }

  async attempt(number) {
    const shader = this.page.shaders[number];
    const input = inputOf(this.page, shader);
    let failures, outputs;
    try {
      const compiled = await this.compiled(number);
      this.compiling.delete(number);
      failures = compiled.failures;
      outputs = await this.gpu.dispatch(compiled.pipelines, shader, input, shader.fills);
    } catch (error) {
      if (error instanceof Mistake) throw error;
      if (!this.ending) await this.recover(number, error);
      return false;
    }
    const results = resultsOf(this.page, shader, outputs);
    if (!this.ending) this.ran.push({ shader: number, failures, results });
    return true;
  }

  async recover(shader, error) {
    // The browser tells of a loss a moment after the call that it breaks.
    await Promise.race([this.gpu.device.lost, pause(5000)]);
    if (this.ending) return;
    if (!this.gpu.loss) throw error;
    this.losses.push({ shader, message: this.gpu.loss });
    this.compiling.clear();
    for (let tries = 0; tries < REOPENING_TRIES && this.losses.length < MOST_LOSSES; tries++) {
      await pause(1000);
      const gpu = await Gpu.open().catch(() => null);
      // A browser may fall back to another adapter, whose results must not pass for this one's.
      if (gpu && JSON.stringify(gpu.about) === JSON.stringify(this.adapter)) {
        this.gpu = gpu;
        return;
      }
    }
    this.end("lost");
  }
}
