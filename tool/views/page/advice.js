// What the search found worth trying: a table of the choices, and how to make the chosen one.
import { button, card, grid, html, refill } from "./dom.js";
import { bytesText, counted, figureText, percentText, sourceText } from "./format.js";

/** @typedef {import("./data.js").Advice} Advice */

const VALUES_SHOWN = 12;

/** @param {Advice["values"]} groups */
function valuesText(groups) {
  const texts = groups.slice(0, VALUES_SHOWN).map(({ action, count, name, line, source }) => {
    const what = counted(count, "value") + (name ? ` of ${name}` : "");
    return `${action} ${what}, made at ${source ? sourceText(source) : `PTX line ${line}`}`;
  });
  const more = groups.slice(VALUES_SHOWN).reduce((total, { count }) => total + count, 0);
  return [...texts, ...(more ? [`${more} more`] : [])].join("; ");
}

/** @type {[heading: string, key: "spill_stores" | "stack" | "shared"][]} */
const BYTE_COLUMNS = [
  [">spills", "spill_stores"],
  [">stack", "stack"],
  [">shared", "shared"],
];

/** @type {(text: string, gain: number) => HTMLElement} */
const changedFigure = (text, gain) =>
  html("span", gain > 0 ? "good" : gain < 0 ? "warn changed" : "", text);

/**
 * @param {Advice} advice
 * @param {typeof BYTE_COLUMNS} columns
 */
function adviceFigures(advice, columns) {
  const { ptxas, before, occupancy_percent: occupancy } = advice;
  return [
    figureText(ptxas.registers),
    changedFigure(
      occupancy > 0 ? percentText(occupancy) : "no launch",
      occupancy - (advice.occupancy_percent_before ?? 0),
    ),
    ...columns.map(([, key]) =>
      changedFigure(bytesText(ptxas[key]), (before?.[key] ?? NaN) - (ptxas[key] ?? NaN)),
    ),
  ];
}

/**
 * @param {import("./data.js").Closeup} closeup
 * @param {Advice} advice
 */
const howTo = (closeup, advice) => [
  advice === closeup.bounds_only && html("p", "dim", "This is the best with other bounds alone."),
  html("code", "command", advice.command),
  ...advice.cures.map((code) => html("p", "", `This ends ${code}.`)),
  advice.condition && html("p", "warn", `Only if ${advice.condition}`),
  advice.in_source &&
    html("p", "", `In ${closeup.source_language ?? "the source"}: ${advice.in_source}`),
  advice.values.length > 0 && html("p", "dim", valuesText(advice.values)),
];

/**
 * @param {import("./data.js").Closeup} closeup
 * @param {Advice[]} choices
 */
function choicesTable(closeup, choices) {
  const columns = BYTE_COLUMNS.filter(([, key]) =>
    choices.some(({ before, ptxas }) =>
      key === "shared" ? (before?.shared ?? 0) !== ptxas.shared : before?.[key] || ptxas[key],
    ),
  );
  const how = html("div", "advice");
  const choosers = choices.map((advice) =>
    button(advice.steps.join("; "), () => choose(advice), { class: "link choice" }),
  );
  /** @param {Advice} advice */
  const choose = (advice) => {
    choosers.forEach((each, i) => each.setAttribute("aria-pressed", String(choices[i] === advice)));
    refill(how, howTo(closeup, advice));
  };
  choose(choices[0]);
  const { before, occupancy_percent_before: occupancy } = choices[0];
  const now = before && { ...choices[0], ptxas: before, occupancy_percent: occupancy ?? 0 };
  const table = grid(
    ["", ">registers", ">occupancy", ...columns.map(([heading]) => heading)],
    [
      now
        ? ["now", ...adviceFigures(now, columns)]
        : ["now it does not assemble", "", "", ...columns.map(() => "")],
      ...choices.map((advice, i) => [choosers[i], ...adviceFigures(advice, columns)]),
    ],
  );
  table.className = "choices";
  return [table, how];
}

/** @param {import("./data.js").Closeup} closeup */
function searchSummary(closeup) {
  const { not_tried: notTried, rewrites_tried: tried, search_cut_short: cut, advice } = closeup;
  const rewrites = counted(tried ?? 0, "rewrite");
  if (notTried) return `No rewrite was tried: ${notTried}.`;
  const ending =
    `The search was cut short after ${rewrites}; explain -k with more --budget goes on.`;
  if (advice?.length) {
    return `The figures are ptxas's. Only timing shows speed.${cut ? ` ${ending}` : ""}`;
  }
  if (closeup.advice_refused) {
    return `A gain was found, but rewrite would fail: ${closeup.advice_refused}`;
  }
  if (cut) return ending;
  if (!tried) return "No rewrite would save registers or stack here.";
  return `Tried ${rewrites}, with no gain worth having.`;
}

/** @param {NonNullable<import("./data.js").Closeup["bound_effect"]>} effect */
function boundText({ in_source: bound, blocks, with: kept, without }) {
  const asks =
    blocks === null
      ? "ptxas takes it as an aim, not only as a cap"
      : `it asks for only ${counted(blocks, "block")} on a multiprocessor`;
  return Number(without.registers) < Number(kept.registers)
    ? `The bound ${bound} is why it has ${kept.registers} registers: ${asks}. ` +
        `Without that, ptxas takes ${without.registers}.`
    : `The bound ${bound} is why it spills: it leaves ${kept.registers} registers. ` +
        `Without that, ptxas takes ${without.registers} and spills nothing.`;
}

/** @param {import("./places.js").Subject} subject */
export function adviceCard({ code: { closeup } }) {
  const { advice, bounds_only: boundsOnly, bound_effect: effect, reassembly } = closeup;
  const choices = [...(advice ?? []), ...(boundsOnly ? [boundsOnly] : [])];
  return card(
    "Worth trying",
    effect && html("p", "warn", boundText(effect)),
    ...(choices.length ? choicesTable(closeup, choices) : []),
    html("p", choices.length ? "dim" : "", searchSummary(closeup)),
    ...(closeup.worth_timing ?? []).map(({ step, when, in_source: change }) =>
      html(
        "p",
        "dim",
        `For tune to time, and not tried: ${step}, if ${when}.` +
          (change ? ` In ${closeup.source_language}: ${change}.` : ""),
      ),
    ),
    Boolean(reassembly?.reason) &&
      html(
        "p",
        "warn",
        "The PTX, as it is assembled here, differs from the code that ships: " +
          `${reassembly?.reason}. To start from it, ${reassembly?.cure}.`,
      ),
  );
}
