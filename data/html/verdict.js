// The top of the page: what ran, the verdict, the warnings, and the split of the time.
"use strict";

function timeSplit({ parts }) {
  const slices = parts.filter((part) => part.value > 0).map((part) => ({ ...part, colour: part.key }));
  return [
    element("div.bar", { "aria-hidden": true }, slicesOf(slices)),
    element("ul.legend", {}, slices.map((slice) => element("li", {},
      swatch(slice.colour), `${slice.name} `, element("strong", {}, slice.share)))),
  ];
}

function verdictCard() {
  const { time, headline, coreLimit, warnings, method } = run.summary;
  const verdict = headline ?? (time.isMeasured ? "Where the measured time went" : "No time was modelled");
  return element("section", { id: "summary", "aria-label": "Summary", tabindex: -1 },
    element("div", {}, element("h1", {}, verdict), element("p", { title: run.command }, run.heading)),
    warnings.map(({ text, isGrave }) => element(isGrave ? "p.warning.alarm" : "p.warning", {}, withCode(text))),
    time.parts.length > 0 && timeSplit(time),
    [...time.sentences, coreLimit].map((sentence) => sentence && element("p", {}, sentence)),
    note(method.join(" "),
      !dataLevels.length && " Samples do not tell waiting from working; linefill run models that."));
}
