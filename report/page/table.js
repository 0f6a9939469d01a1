// All functions in a table that can be sorted and filtered.
import { trendTag } from "./changes.js";
import { entries, results } from "./data.js";
import { button, furnish, html, meter, onKeys } from "./dom.js";
import { FIGURES, changeClass, isKnown } from "./figures.js";
import { counted, figureText } from "./format.js";
import { List } from "./list.js";
import { largest } from "./numbers.js";

/** @typedef {import("./data.js").Entry} TableEntry */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} [meaning]
 * @property {string} width
 * @property {number} direction of the first sort, which puts the worst on top
 * @property {(entry: TableEntry) => string | number | null | undefined} key
 * @property {(entry: TableEntry) => HTMLElement} cell
 */

const MOST_NOTES = 4;
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {import("./figures.js").FigureSpec} figure
 * @returns {Column}
 */
function figureColumn(figure) {
  const isRegisters = ["live", "estimate", "ptxas"].includes(figure.name);
  const most =
    figure.name === "occupancy"
      ? 100
      : largest(
          entries.map(({ shown }) =>
            Math.max(
              shown.peak?.registers ?? 0,
              shown.estimate?.registers ?? 0,
              shown.ptxas?.registers ?? 0,
            ),
          ),
        );
  return {
    name: figure.name,
    meaning: figure.meaning,
    width: results.pairs ? "minmax(5rem, 8.5rem)" : "minmax(4.4rem, 6.5rem)",
    direction: figure.worse < 0 ? 1 : -1,
    key: ({ shown }) => figure.value(shown),
    cell({ shown, pair }) {
      const change = pair ? changeClass(figure, pair) : "";
      if (pair && change) {
        return html(
          "span",
          "number",
          html("span", "dim", `${figure.text(pair.old)} → `),
          html("span", change, figure.text(shown)),
        );
      }
      const value = figure.value(shown);
      if (!value)
        return html("span", "number dim", isKnown(figure, shown) ? figure.text(shown) : "");
      if (!results.pairs && (isRegisters || figure.worse < 0)) {
        return meter(value / most, figure.text(shown), `number ${figure.name}`);
      }
      const alarm = results.pairs ? "" : ({ spills: "bad", stack: "warn" }[figure.name] ?? "");
      return html("span", `number ${alarm}`, figure.text(shown));
    },
  };
}

/**
 * Columns that would be empty, or the same in every row, are left out.
 * @returns {Column[]}
 */
function tableColumns() {
  /** @type {Column[]} */
  const columns = [
    {
      name: "kernel",
      width: "minmax(9rem, 3fr)",
      direction: 1,
      key: ({ shown }) => shown.page.name,
      cell: ({ shown }) =>
        html(
          "span",
          { class: "name", title: shown.demangled },
          shown.kind !== "kernel" && html("span", "tag", "device"),
          shown.page.name,
        ),
    },
  ];
  if (new Set(entries.map(({ shown }) => shown.page.module)).size > 1) {
    columns.push({
      name: "module",
      width: "minmax(5rem, 1.5fr)",
      direction: 1,
      key: ({ shown }) => shown.page.module,
      cell: ({ shown }) =>
        html("span", { class: "dim", title: shown.page.module }, shown.page.module),
    });
  }
  if (results.pairs) {
    columns.push({
      name: "change",
      width: "7.5rem",
      direction: 1,
      key: ({ id }) => id, // The document lists the worst first.
      cell: ({ trend }) => html("span", "", trendTag(trend ?? "")),
    });
  }
  const hasPtxas = entries.some(({ shown }) => shown.ptxas);
  const figures = FIGURES.filter((figure) =>
    entries.some(({ shown }) => isKnown(figure, shown)),
  ).filter(
    ({ name }) => !results.pairs || (name !== "declared" && (name !== "estimate" || !hasPtxas)),
  );
  return [...columns, ...figures.map(figureColumn)];
}

/** What the reader sees: it lasts while a function is open, whose neighbours it gives. */
export class Ordering {
  constructor() {
    this.columns = tableColumns();
    this.column = ["change", "ptxas", "estimate", "live", "kernel"].flatMap((name) =>
      this.columns.filter((column) => column.name === name),
    )[0];
    this.direction = this.column.direction;
    this.filter = "";
    this.entries = entries;
    this.apply();
  }

  /** Functions without the figure come last, whichever way it is sorted. */
  apply() {
    const words = this.filter.toLowerCase().split(/\s+/);
    const keys = entries.map((entry) => this.column.key(entry) ?? null);
    this.entries = entries
      .filter(({ shown }) => {
        const text = `${shown.name} ${shown.demangled} ${shown.page.module}`.toLowerCase();
        return words.every((word) => text.includes(word));
      })
      .sort((first, second) => {
        const a = keys[first.id],
          b = keys[second.id];
        if (a === null || b === null) return Number(a === null) - Number(b === null);
        return (
          this.direction * (typeof a === "string" ? naturalOrder(a, String(b)) : a - Number(b))
        );
      });
  }
}

function tableSummary() {
  const kernels = entries.map(({ shown }) => shown).filter((shown) => shown.kind === "kernel");
  /** @type {(...trends: string[]) => number} */
  const having = (...trends) => entries.filter(({ trend }) => trends.includes(trend ?? "")).length;
  /** @type {[number, string, string][]} */
  const counts = results.pairs
    ? [
        [results.pairs.length - having("unchanged"), "changed", ""],
        [having("likely-slower", "worse"), "for the worse", "bad"],
        [having("better"), "for the better", "good"],
        [having("unchanged"), "unchanged", ""],
        [having("added"), "added", ""],
        [having("removed"), "removed", ""],
      ]
    : [
        [kernels.length, kernels.length === 1 ? "kernel" : "kernels", ""],
        [kernels.filter(({ ptxas }) => ptxas?.spill_stores).length, "with spills", "bad"],
        [kernels.filter(({ ptxas }) => ptxas?.stack).length, "with a stack", "warn"],
        [
          kernels.filter(
            ({ occupancy }) =>
              occupancy &&
              occupancy.percent < 100 &&
              String(occupancy.limited_by).includes("registers"),
          ).length,
          "limited by registers",
          "",
        ],
      ];
  return counts
    .filter(([count], i) => count || !i)
    .map(([count, label, kind]) =>
      html("div", "figure", html("b", kind, figureText(count)), html("span", "", label)),
    );
}

/** @param {unknown[]} notes a saved report may hold anything here */
export function noteLines(notes) {
  const distinct = [...new Set(notes.map(String))];
  const lines = distinct.map((note) => html("p", "note", note));
  return lines.length <= MOST_NOTES
    ? lines
    : [html("details", "note", html("summary", "", counted(lines.length, "note")), ...lines)];
}

/**
 * @param {Ordering} ordering
 * @param {TableEntry | undefined} last the function that the reader has just left
 * @param {(entry: TableEntry) => void} open
 * @returns {import("./main.js").View}
 */
export function tableView(ordering, last, open) {
  /** @type {List} */
  const list = new List({
    label: "Kernels",
    count: ordering.entries.length,
    rowRem: 2,
    row: (index) =>
      html("div", "", ...ordering.columns.map(({ cell }) => cell(ordering.entries[index]))),
    choose: (index, click) => (click ? open(ordering.entries[index]) : list.update(index, index)),
  });
  const openCurrent = () => list.spec.count && open(ordering.entries[list.current]);
  onKeys(list.element, { Enter: openCurrent });
  const filter = html("input", {
    type: "search",
    placeholder: "Filter by name ( / )",
    "aria-label": "Filter by name",
  });
  const tally = html("span", { class: "dim", "aria-live": "polite" });
  const headings = ordering.columns.map((column, i) =>
    button(
      column.name,
      () => {
        ordering.direction = ordering.column === column ? -ordering.direction : column.direction;
        ordering.column = column;
        update(undefined);
      },
      { title: column.meaning, class: column.meaning ? "number" : null, "data-column": i },
    ),
  );

  /** @param {TableEntry | undefined} current */
  function update(current) {
    ordering.filter = filter.value;
    ordering.apply();
    const way = ordering.direction > 0 ? "ascending" : "descending";
    headings.forEach((heading, i) => {
      const { name } = ordering.columns[i],
        isSorted = ordering.columns[i] === ordering.column;
      furnish(heading, {
        "data-sort": isSorted ? way : null,
        "aria-label": isSorted ? `${name}, ${way}` : null,
      });
    });
    tally.textContent =
      filter.value && `${figureText(ordering.entries.length)} of ${figureText(entries.length)}`;
    list.spec.count = ordering.entries.length;
    list.rebuild();
    const index = Math.max(
      0,
      ordering.entries.findIndex((entry) => entry === current),
    );
    list.update(index, index);
  }
  filter.value = ordering.filter;
  filter.addEventListener("input", () => update(undefined));
  onKeys(filter, { Enter: openCurrent, ArrowDown: () => list.element.focus() });
  update(last);

  const table = html(
    "section",
    "pane table",
    html("div", "headings", ...headings),
    list.element,
    !entries.length && html("p", "empty", "No function has a body."),
  );
  table.style.setProperty("--columns", ordering.columns.map(({ width }) => width).join(" "));
  const notes = results.notes ?? (results.modules ?? []).flatMap((module) => module.notes ?? []);
  return {
    parts: [
      html("div", "toolbar", html("div", "figures", ...tableSummary()), tally, filter),
      ...noteLines(notes),
      table,
    ],
    focus: list.element,
    keys: { "/": () => filter.focus() },
  };
}
