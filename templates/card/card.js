// The button, the progress and the notices.

const ADVICE =
  "Use a recent Chrome or Edge, and in its settings turn on graphics acceleration. On Linux, also " +
  "turn on Vulkan and Unsafe WebGPU Support at chrome://flags. Or run “foldcheck card”, which " +
  "needs no browser.";

function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
}

function notifyOfAdapter({ isSoftware }) {
  const text = "This browser offers only software on the CPU, so the test says nothing of your GPU.";
  notify(isSoftware ? `${text} ${ADVICE}` : "");
}

function notifyOfFailure(error) {
  let advice = "Reload the page, and try again.";
  if (error instanceof Unavailable) {
    advice = isSecureContext ? ADVICE : "Save this page, and open it as a file.";
  }
  notify(`The test cannot run: ${error.message}. ${advice}`);
}

function showProgress(done, total) {
  Object.assign(byId("progress"), { max: total, value: done });
  byId("count").textContent = `${done.toLocaleString("en-US")} of ${counted(total, "shader")}`;
}

function setWorking(isWorking) {
  byId("run").hidden = isWorking;
  byId("stop").hidden = !isWorking;
  byId("working").hidden = !isWorking;
}

async function offerFile(test) {
  const file = await savedFile(test, `Results of ${whatRan(test)}.`);
  const { vendor, architecture } = test.adapter;
  const name = `foldcheck ${vendor} ${architecture}`.trim().replace(/[^a-z0-9]+/gi, "-");
  const link = byId("save");
  link.href = URL.createObjectURL(file);
  link.download = `${name}.json`;
  link.textContent = `Save the results (${(file.size / 1e6).toFixed(1)} MB)`;
  link.hidden = false;
}

async function runTest() {
  byId("run").disabled = true;
  const gpu = await Gpu.open();
  notifyOfAdapter(gpu.about);
  const test = new Test(await unpackPage(), gpu);
  byId("stop").onclick = () => test.stop();
  setWorking(true);
  await test.run(showProgress);
  setWorking(false);
  // A second run would take the place of results that may not have been saved.
  byId("run").hidden = true;
  fill(byId("ran"), {}, [showRan(test)]);
  fill(byId("answers"), {}, [showAnswers(test)]);
  fill(byId("splits"), {}, [showSplits(test)]);
  await offerFile(test);
  byId("results").hidden = false;
}

async function start() {
  notify("");
  byId("run").onclick = () =>
    runTest().catch((error) => {
      notifyOfFailure(error);
      byId("run").disabled = false;
    });
  try {
    const gpu = await Gpu.open();
    gpu.device.destroy();
    notifyOfAdapter(gpu.about);
  } catch (error) {
    notifyOfFailure(error);
  }
}

const started = start();
