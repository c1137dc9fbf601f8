// Finding sentences in the page's own text by their fingerprints.

const WORD = /[\p{L}\p{Nd}][\p{L}\p{M}\p{Nd}]*/gu;
// Wherever the server might have ended a sentence. Thai and Lao end one with a space.
const STOP = /[\p{Sentence_Terminal}…|;\]\n]+["'”’»›\p{Pe}]*|[\u0e00-\u0eff] /gu;
const BESIDE_ARTICLE = "aside, figure, header, footer, [aria-hidden=true], [class*=pullquote]";
const MOST_READINGS = 16; // of one stretch of text, since each widget in it doubles them

/**
 * The page's text, cut at every stop and around every widget. A sentence is one or more whole
 * clauses of one block. A clause's `from` and `to` count the clauses that are not widgets.
 */
function* readClauses(roots) {
  const clauses = [];
  let count = 0;
  for (const block of yield* readBlocks(roots)) {
    const plain = block.text.replace(new RegExp(SYMBOL, "gu"), (symbol) => "\n".repeat(symbol.length));
    const widgets = block.nodes.filter((each) => each.widget);
    const stops = [...plain.matchAll(STOP)].map((stop) => stop.index + stop[0].length);
    const ends = [...stops, ...widgets.flatMap(({ start, end }) => [start, end]), plain.length];
    let start = 0;
    for (const end of ends.sort((a, b) => a - b)) {
      const words = plain
        .slice(start, end)
        .normalize("NFKD")
        .toUpperCase()
        .replaceAll("×", "X")
        .match(WORD);
      if (words) {
        const text = block.text.slice(start, end);
        const isWidget = widgets.some((widget) => widget.start <= start && end <= widget.end);
        clauses.push({
          block,
          isWidget,
          letters: words.join(""),
          start: end - text.trimStart().length,
          end: start + text.trimEnd().length,
          from: count,
          to: isWidget ? count : ++count,
        });
      }
      start = end;
      yield;
    }
  }
  return clauses;
}

/** Carries a CRC-32 on over the UTF-16 of some letters. */
function checksum(letters, previous) {
  let crc = ~previous;
  for (let unit = 0; unit < letters.length; unit++) {
    crc ^= letters.charCodeAt(unit);
    for (let bit = 0; bit < 16; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** For each fingerprint, the first and last clause of every place that has it. */
function* findCopies(clauses, fingerprints) {
  const copies = new Map(fingerprints.map((fingerprint) => [fingerprint, []]));
  const longest = fingerprints.reduce((most, each) => Math.max(most, parseInt(each)), 0);
  for (const [index, first] of clauses.entries()) {
    let readings = [[0, 0]];
    for (let next = index; readings.length && clauses[next]?.block === first.block; next++) {
      const last = clauses[next];
      const longer = readings
        .filter(([length]) => length + last.letters.length <= longest)
        .map(([length, crc]) => [length + last.letters.length, checksum(last.letters, crc)]);
      for (const [length, crc] of longer)
        copies.get(`${length}-${crc.toString(16)}`)?.push({ first, last });
      const skipping = last.isWidget && last !== first ? readings : [];
      // The readings with the most widgets and with the fewest are the likeliest.
      readings = [...longer, ...skipping];
      readings.splice(MOST_READINGS / 2, Math.max(readings.length - MOST_READINGS, 0));
    }
    yield;
  }
  return copies;
}

/** Of a sentence's copies, such as a pull quote, the one that is the article's. None if unsure. */
function chooseCopy(pin, copies) {
  const ends = new Set(copies.get(pin.before)?.map((copy) => copy.last.to));
  const starts = new Set(copies.get(pin.after)?.map((copy) => copy.first.from));
  const [best, second] = copies
    .get(pin.fingerprint)
    .map((copy) => {
      const neighbours = ends.has(copy.first.from) + starts.has(copy.last.to);
      const isBeside = copy.first.block.element.closest(BESIDE_ARTICLE);
      return { ...copy, neighbours, score: neighbours + (isBeside ? 0 : 1.5) };
    })
    .filter(({ neighbours }) => !pin.repeated || neighbours === !!pin.before + !!pin.after)
    .sort((a, b) => b.score - a.score);
  return best?.score === second?.score ? undefined : best;
}

/** Where the sentences are, by id. Those that the page lacks are left out. */
function* findSentences(roots, pins) {
  const places = new Map();
  const clauses = yield* readClauses(roots);
  const fingerprints = pins.flatMap((pin) => [pin.fingerprint, pin.before, pin.after]);
  const copies = yield* findCopies(clauses, fingerprints.filter(Boolean));
  for (const pin of pins) {
    const copy = chooseCopy(pin, copies);
    if (copy) places.set(pin.id, passageOf(copy.first.block, copy.first.start, copy.last.end));
    yield;
  }
  return places;
}
