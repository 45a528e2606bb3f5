// Short labels for nodes and GPUs that still tell them apart.

function sharedStart(texts) {
  const differs = (letter, at) => texts.some((text) => text[at] !== letter);
  const length = texts[0].findIndex(differs);
  return length < 0 ? texts[0].length : length;
}

// Ever shorter ways to write the names, each of which leaves out only what all of them have.
function* withoutWhatIsShared(names) {
  yield names;
  const hosts = names.map((name) => name.replace(/\.[^\d\s]\S*/, ""));
  if (new Set(hosts).size === new Set(names).size) yield (names = hosts);
  const words = names.map((name) => name.split(/(?<=[-_. ])/));
  const start = sharedStart(words);
  const end = sharedStart(words.map((own) => own.slice(start).reverse()));
  const tail = end > 0 ? "…" : "";
  for (let from = 0; from <= start; from++)
    yield words.map((own) => (from > 0 ? "…" : "") + own.slice(from, own.length - end).join("") + tail);
}

// The stretch of `room` letters in which most of them differ.
function tellingStretch(names, room) {
  const longest = Math.max(...names.map((name) => name.length));
  const cut = (from) => (name) =>
    (from > 0 ? "…" : "") + name.slice(from, from + room) + (name.length > from + room ? "…" : "");
  const tries = Array.from({ length: longest - room + 1 }, (_, from) => names.map(cut(from)));
  return tries.findLast((labels) => new Set(labels).size === new Set(names).size);
}

// They are longer than `room` only if nothing shorter tells them apart.
function shortNames(names, room) {
  if (names.length === 0) return [];
  let labels;
  for (labels of withoutWhatIsShared(names)) {
    if (labels.every((label) => label.length <= room && label !== "…")) return labels;
    if (names.length === 1 && labels !== names) break;
  }
  return tellingStretch(labels, room - 2) ?? labels;
}
