// What `--device chromium` calls in place of a press of the button.

let gpu = null;
let current = null;

async function answer(work) {
  try {
    return { value: await work() };
  } catch (error) {
    const kinds = { unavailable: Unavailable, mistake: Mistake };
    const kind = Object.keys(kinds).find((name) => error instanceof kinds[name]) ?? "lost";
    return { error: { kind, message: gpu?.loss ?? error.message } };
  }
}

globalThis.remote = {
  open: () =>
    answer(async () => {
      gpu = await Gpu.open();
      return gpu.about;
    }),
  compile: (shader) =>
    answer(async () => {
      const { pipelines, failures } = await gpu.compile(shader);
      current = { shader, pipelines };
      return failures;
    }),
  dispatch: ([input, fills]) =>
    answer(async () => {
      const { shader, pipelines } = current;
      const outputs = await gpu.dispatch(pipelines, shader, fromBase64(input), fills);
      return Promise.all(outputs.map(toBase64));
    }),
};
