// Searching for an AMD product, an architecture or a chip. The words that name one choose devices.

// A name without its case, its spaces and its brand: "AMD Radeon RX 7600" is "rx7600".
const productKey = (name) => name.toLowerCase().replace(/amd|radeon|instinct|[\s_-]/g, "");

const chipsOf = (device) => survey.chips.filter((chip) => device.chips.includes(chip.mesa));
const chipText = (chip) => ["AMD Radeon", chip.mesa, chip.llvm, chip.architecture, chip.products];

function chipsNamed(key) {
  const names = (chip) =>
    [chip.architecture, ...chip.products]
      .map(productKey)
      .flatMap((name) => [name, name.replace(/^rx/, "")]);
  const exact = survey.chips.filter((chip) =>
    [productKey(chip.mesa), chip.llvm, ...names(chip)].includes(key),
  );
  // The start of a name counts, so that "MI300" finds the MI300X, and "steam" the Steam Deck.
  if (exact.length > 0 || key.length < 4) return exact;
  return survey.chips.filter((chip) => names(chip).some((name) => name.startsWith(key)));
}

// The devices that come nearest to some chips, and what they have in common with them if they
// have other chips.
function nearestDevices(key, chips) {
  const sharing = (field) => (device) =>
    chipsOf(device).some((own) => chips.some((chip) => chip[field] === own[field]));
  // A browser or AMD's own driver tells no chip, but the name may hold the product.
  const isCalled = (device) => /^(\D|$)/.test(productKey(device.name).split(key)[1] ?? "0");
  const same = survey.devices.filter((device) => sharing("mesa")(device) || isCalled(device));
  if (same.length > 0) return { devices: same };
  const shared = survey.devices.some(sharing("architecture")) ? "architecture" : "generation";
  return { devices: survey.devices.filter(sharing(shared)), shared };
}

// Takes the longest run of words that names a product out of a query's words.
function takeProduct(words) {
  for (let length = Math.min(words.length, 6); length > 0; length--) {
    for (let first = 0; first + length <= words.length; first++) {
      const name = words.slice(first, first + length).join(" ");
      const key = productKey(name);
      const chips = chipsNamed(key);
      if (chips.length === 0) continue;
      const product = { name, chips, ...nearestDevices(key, chips) };
      return { product, words: [...words.slice(0, first), ...words.slice(first + length)] };
    }
  }
  return { product: null, words };
}

// Says what the devices that were found have to do with the product, which itself may never have run.
function productNote({ name, chips, devices, shared }) {
  const all = (field) => [...new Set(chips.map((chip) => chip[field]))].join(", ");
  const meaning = `“${name}” is ${all("mesa")} (${all("architecture")}).`;
  if (devices.length === 0) return `${meaning} No chip of that generation is in this survey.`;
  if (shared) {
    return `${meaning} It was not tested. These are other chips of the same generation, ${all(shared)}, and its own results may differ.`;
  }
  if (devices.some((device) => device.source === "hardware"))
    return `${meaning} Only the cards that are marked as hardware were tested.`;
  return `${meaning} No such card was tested: none of these results comes from a GPU.`;
}
