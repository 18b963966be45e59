// The profile, as src/report/html/describe.c describes it, and its numbers as text.
"use strict";

const run = JSON.parse(document.getElementById("figures").textContent);

// To keep the page small, a cost is stored as an array in the order of `costKeys`.
function nameCosts(part) {
  if (Array.isArray(part.cost)) {
    part.cost = Object.fromEntries(
      part.cost.map((value, index) => [run.costKeys[index], value]).filter(([, value]) => value));
  }
  Object.values(part).filter((inner) => inner && typeof inner === "object").forEach(nameCosts);
}
nameCosts(run);

const has = (metric) => metric in run.total;
const ratio = (part, whole) => (whole ? part / whole : 0);
const sum = (things, value) => things.reduce((total, thing) => total + value(thing), 0);

// A cost leaves out its zeros.
const valueOf = (cost, metric) => cost[metric] ?? 0;
const totalOf = (metric) => valueOf(run.total, metric);
const shareOf = (cost, metric) => ratio(valueOf(cost, metric), totalOf(metric));
const isMeasuredMetric = (metric) => run.measured.includes(metric);
const isUnknown = (cost, metric) => Boolean(cost.isUnexplained) && !isMeasuredMetric(metric);
const isEmpty = (cost) => Object.keys(cost).every((key) => key === "isUnexplained");
const inFlight = (cost) => ratio(valueOf(cost, "in_flight_cycles"), cost.stall_cycles);

const dataLevels = ["l1d", "l1", "l2", "l3"].filter((level) => has(`${level}.accesses`));
const isTimed = run.summary.time.isModelled;

// Beside measured time, a share that is only modelled says so.
const modelledMark = run.summary.time.isMeasured ? "~" : "";

// What a ratio of two modelled figures is of.
const explainedTime = run.summary.time.isPartial ? "explained time" : "time";

const WORTH_SHOWING = 0.01; // of whatever it is a part of

// Three significant digits.
function scaled(value, base, units) {
  let unit = 0;
  for (; value >= base - 0.5 && unit < units.length - 1; unit++) value /= base;
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))} ${units[unit]}`.trim();
}

const count = (value) => scaled(value, 1000, ["", "k", "M", "G", "T", "P", "E"]);
const bytes = (value) => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const exact = (value) => `${value}`.replace(/\B(?=(\d{3})+$)/g, ",");
const plural = (number, noun) => `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;

function seconds(cycles) {
  const nanoseconds = (cycles / run.clockHz) * 1e9;
  return cycles ? scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]) : "0";
}

// The page has blocked time in nanoseconds.
function amount(metric, value) {
  return metric === "blocked_seconds" && value ? scaled(value, 1000, ["ns", "µs", "ms", "s"]) : count(value);
}

// "~3.2 M" for an estimate.
function figure(metric, value = totalOf(metric)) {
  return (run.estimated.includes(metric) ? "~" : "") + amount(metric, value);
}

// "<1%" and ">99%" rather than a false 0% or 100%.
function percent(share, decimals = 0) {
  const step = 10 ** -decimals;
  if (share > 0 && share * 100 < step / 2) return `<${step.toFixed(decimals)}%`;
  if (share < 1 && share * 100 >= 100 - step / 2) return `>${(100 - step).toFixed(decimals)}%`;
  return `${(share * 100).toFixed(decimals)}%`;
}
