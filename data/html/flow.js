// The flow between levels: a box for each, and before it a band of the requests that reached it.
"use strict";

const WIDEST_BAND = 54; // pixels
const CAUSES = [
  ["load", "loads", "load"],
  ["store", "stores", "store"],
  ["prefetch", "prefetches", "prefetch"],
  ["writeback", "writebacks", "writeback"],
  ["write_through", "written through", "writeback"],
  ["victim", "victims", "other"],
  ["walk", "page walks", "walk"],
  ["wrong_path", "wrong path", "coherence"],
  ["fetch", "fetches", "other"],
];

const pair = (name, value, title) => element("div.pair", { title }, element("span", {}, name), element("span", {}, value));
const modelledCount = (value) => modelledMark + count(value);
const counted = (name, metric) => has(metric) && pair(name, figure(metric), `${metric}: ${exact(totalOf(metric))}`);

function waitFor(metric) {
  return isTimed && has(metric) &&
    pair("waited for", element("strong", {}, modelledMark + percent(totalOf(metric) / totalOf("cycles"))), `${metric}, of all the time`);
}

function coreBox() {
  const perCycle = ratio(totalOf("instructions"), totalOf("cycles"));
  return element("div.box", {}, element("h3", {}, "core"),
    faint(`${Number((run.clockHz / 1e9).toPrecision(3))} GHz`),
    perCycle && pair("IPC", modelledMark + perCycle.toPrecision(2), "Instructions per cycle"),
    counted("dtlb misses", "dtlb.misses"), counted("page walks", "walks"));
}

function levelTitle(level) {
  const { size, ways } = run.machine[level] ?? {};
  return element("h3.pair", {}, level, size && faint(`${bytes(size)}, ${ways}-way`));
}

function missKinds(level) {
  const misses = totalOf(`${level}.misses`);
  return ["cold", "capacity", "conflict", "coherence"]
    .map((kind) => [kind, ratio(totalOf(`${level}.${kind}`), misses)])
    .filter(([, share]) => share >= WORTH_SHOWING)
    .map(([kind, share]) => pair(faint(`\u2003${kind}`), faint(percent(share)), "Of the misses"));
}

// Each line that an exclusive level takes in is one of its misses in the ledger, but fetches nothing.
function victimsInto(level) {
  const [clean, dirty] = ["victim", "writeback"].map((cause) => totalOf(`${level}.misses.${cause}`));
  return clean > 0 ? clean + dirty : 0;
}

// Neither part is called "misses": that name is for the metric, which is their sum.
function missesApart(level, misses, victims) {
  return [pair([swatch("dram"), "sent on"], modelledCount(misses), `Requests that missed and went further down: ${exact(misses)}`),
    pair([swatch("other"), "victims in"], modelledCount(victims),
      `Lines evicted into it, which ${level}.misses counts too: ${exact(victims)}`)];
}

function levelBox(level) {
  const victims = victimsInto(level);
  const misses = totalOf(`${level}.misses`) - victims;
  const found = [["hits", "compute"], ["merged", "l2"]]
    .map(([name, colour]) => ({ name, colour, value: totalOf(`${level}.${name}`) }));
  const outcomes = [...found, { name: victims ? "sent on" : "misses", colour: "dram", value: misses },
    { name: "victims in", colour: "other", value: victims }];
  return element("div.box", {}, levelTitle(level),
    run.machine[level] && pair(faint("latency"), faint(`${count(run.machine[level].latency)} cycles`)),
    element("div.bar", {}, slicesOf(outcomes)),
    found.map(({ name, colour }) => counted([swatch(colour), name], `${level}.${name}`)),
    victims ? missesApart(level, misses, victims)
      : [counted([swatch("dram"), "misses"], `${level}.misses`), ...missKinds(level)],
    totalOf(`${level}.prefetches`) && counted("prefetches", `${level}.prefetches`),
    waitFor(`stall_cycles.${level}`));
}

const fetchBox = () => element("div.box.minor", {}, counted([element("strong", {}, "l1i"), " misses"], "l1i.misses"));

function memoryBox() {
  const { latency } = run.machine.dram ?? {};
  const moved = (totalOf("memory.reads") + totalOf("memory.writes")) * (run.machine[dataLevels.at(-1)]?.line ?? 0);
  const rate = ratio(moved * run.clockHz, totalOf("cycles"));
  return element("div.box", {}, element("h3", {}, "dram"),
    latency && pair(faint("latency"), faint(seconds(latency)), `${count(latency)} cycles`),
    moved && pair("moved", modelledMark + bytes(moved)),
    rate && pair("mean", modelledMark + scaled(rate, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]), "Over CPU time"),
    waitFor("stall_cycles.memory"));
}

function requestsTo(levels) {
  return CAUSES.map(([cause, name, colour]) =>
    ({ name, colour, value: sum(levels, (level) => totalOf(`${level}.accesses.${cause}`)) }));
}

// A stage is its boxes, and the requests that reach it.
function stagesOfMachine() {
  const stages = dataLevels.map((level, depth) => (depth === 0 && has("l1i.accesses")
    ? { boxes: [levelBox(level), fetchBox()], requests: requestsTo([level, "l1i"]) }
    : { boxes: levelBox(level), requests: requestsTo([level]) }));
  const requests = [
    { name: "reads", colour: "load", value: totalOf("memory.reads") },
    { name: "writes", colour: "writeback", value: totalOf("memory.writes") },
  ];
  return [...stages, { boxes: memoryBox(), requests }];
}

function linkOf(requests, thickness) {
  return element("div.link", {},
    element("div.lane", {}, element("div.band", { style: `height: ${thickness}px` }, slicesOf(requests))),
    requests.filter(({ value }) => value > 0)
      .map(({ name, colour, value }) => pair([swatch(colour), name], modelledCount(value), exact(value))));
}

function flowCard() {
  if (!dataLevels.length) return null;
  const stages = stagesOfMachine();
  const traffic = stages.map((stage) => sum(stage.requests, ({ value }) => value));
  return card("flow", "Flow between levels", note("A band's thickness follows the square root of its requests"),
    element("div.flow", {}, element("div.stage", {}, coreBox()), stages.map((stage, index) => element("div.hop", {},
      linkOf(stage.requests, WIDEST_BAND * Math.sqrt(ratio(traffic[index], Math.max(...traffic)))),
      element("div.stage", {}, stage.boxes)))));
}
