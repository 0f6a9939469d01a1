// Where everything is after a step: in a register, on the colouring stack or in memory.
import { html, refill } from "./dom.js";
import { inSlotColour, slotName } from "./lessons.js";
import { indexes } from "./numbers.js";

const MOST_SLOTS_SHOWN = 256;
const MOST_SHARERS = 3;
const MOST_WAITING = 64;

/**
 * In a graph there is no "now", so a colour has all its nodes. A scan has one holder for each slot.
 * @param {import("./lessons.js").Allocation} allocation
 * @param {import("./lessons.js").Replay} state
 * @returns {{variable: string, slot: number}[]}
 */
function holders({ algorithm, assignment }, state) {
  if (algorithm !== "ssa") {
    return [...state.slots.keys()]
      .filter((variable) => !state.freed.has(variable))
      .map((variable) => ({ variable, slot: Number(state.slotOf(variable)) }));
  }
  // A value that died on one branch is back on the next, without a step to say so.
  const line = state.last?.line ?? 0;
  return assignment
    .filter(
      ({ variable, slot, from_line: from, to_line: to }) =>
        from <= line &&
        line <= to &&
        state.slots.get(variable)?.includes(slot) &&
        state.freed.get(variable) !== line,
    )
    .sort((a, b) => a.from_line - b.from_line);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} chips the newest last
 */
const waitingLine = (title, chips) =>
  html(
    "div",
    { class: "waiting", id: title.toLowerCase() },
    html("h3", "", title),
    html(
      "div",
      "chips",
      ...chips.slice(-MOST_WAITING).reverse(),
      chips.length > MOST_WAITING && html("span", "dim", `and ${chips.length - MOST_WAITING} more`),
      !chips.length && html("span", "dim", "empty"),
    ),
  );

/**
 * @param {import("./lessons.js").Lesson} lesson
 * @param {import("./lessons.js").Allocation} allocation
 * @returns {import("./lessons.js").Picture}
 */
export function registerFile({ intervals }, allocation) {
  const widthOf = new Map(
    [...intervals, ...allocation.assignment].map(({ variable, width }) => [variable, width]),
  );
  const isGraph = allocation.algorithm === "briggs";
  const element = html("section", "pane file");
  return {
    element,
    show(position, state) {
      /** @type {string[][]} */
      const contents = indexes(Math.min(allocation.limit, MOST_SLOTS_SHOWN)).map(() => []);
      const { kind, variables: [subject] = [], slot: borrowed } = state.last ?? {};
      const borrowers = kind === "temporary" ? [{ variable: subject, slot: Number(borrowed) }] : [];
      for (const { variable, slot } of [...holders(allocation, state), ...borrowers]) {
        for (const i of indexes(widthOf.get(variable) ?? 1)) contents[slot + i]?.unshift(variable);
      }
      const cells = contents.map((names, slot) => {
        const shown = isGraph ? names.slice(0, MOST_SHARERS) : names.slice(0, 1);
        const isCurrent = shown.some((name) => state.concerns(name));
        return inSlotColour(
          html(
            "div",
            { class: `slot ${isCurrent ? "current" : ""}`, title: names.join(" ") },
            html("b", "", slotName(slot, 1)),
            html(
              "span",
              "text",
              shown.join(" "),
              isGraph && names.length > MOST_SHARERS && ` +${names.length - MOST_SHARERS}`,
            ),
          ),
          names.length ? slot : undefined,
        );
      });
      /** @type {(variable: string, look: string) => HTMLElement} */
      const chip = (variable, look) => html("span", `chip ${look}`, variable);
      refill(element, [
        html("div", { class: `slots ${isGraph ? "shared" : ""}`, id: "slots" }, ...cells),
        isGraph &&
          waitingLine(
            "Stack",
            [...state.stack].map(([variable, pushed]) => chip(variable, pushed)),
          ),
        waitingLine(
          "Memory",
          [...state.spilled].map((variable) => chip(variable, "spilled")),
        ),
      ]);
      element.querySelector(".slot.current")?.scrollIntoView({ block: "nearest" });
    },
  };
}
