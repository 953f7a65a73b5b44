// Builds elements. Text only ever becomes text nodes, so no name from the application is markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes The class, or several attributes.
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  if (typeof attributes !== "string") {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  } else if (attributes) {
    element.className = attributes;
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} Parent
 * @param {Parent} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(String(child));
  }
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text @param {string} hint @param {() => void} action */
export function button(text, hint, action) {
  const element = h("button", { type: "button", title: hint }, text);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} address Within the page. @param {...(Child | Child[])} children */
export function link(address, ...children) {
  return h("a", { href: `#${address}` }, ...children);
}

/** @param {string} text @param {string} [tone] */
export function badge(text, tone = "plain") {
  return h("span", `badge ${tone}`, text);
}

/** @param {string} color A CSS variable. */
export function swatch(color) {
  return h("i", { class: "swatch", style: `background: var(--${color})` });
}

/** @param {string} title @param {Child} note @param {...(Child | Child[])} children */
export function section(title, note, ...children) {
  return h("section", "", h("h2", "", title), note && h("p", "note", note), ...children);
}

/** @param {...Child} children */
export function emptyNote(...children) {
  return h("p", "empty", ...children);
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const shown = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl",
    "facts",
    shown.flatMap(([name, value]) => [h("dt", "", name), h("dd", "", value)]),
  );
}

/** @param {number} share From 0 to 1. @param {string} text @param {string} [color] */
export function meter(share, text, color = "accent") {
  const style = `width: ${Math.min(share, 1) * 100}%; background: var(--${color})`;
  return h("span", "meter", h("span", "", text), h("span", "track", h("i", { style })));
}

/** @param {string} code */
export function codeBlock(code) {
  const text = h("pre", "", code);
  const copy = button("Copy", "Copy to the clipboard", () => {
    getSelection()?.selectAllChildren(text);
    navigator.clipboard?.writeText(code).then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "Press Ctrl+C"),
    );
  });
  return h("div", "code", text, copy);
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | undefined} [value] Makes it numeric and sortable. A numeric
 *   column without any value is left out.
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} allColumns
 */
export function table(rows, allColumns) {
  const columns = allColumns.filter(
    ({ value }) => !value || rows.some((row) => value(row) !== undefined),
  );
  const body = h("tbody", "");
  const lines = rows.map((row) => ({
    row,
    line: h(
      "tr",
      "",
      columns.map((column) => h("td", column.value ? "number" : "", column.cell(row))),
    ),
  }));
  const heads = columns.map(({ title, value }) => {
    if (!value) return h("th", "", title);
    const head = h(
      "th",
      "number",
      button(title, "Sort by this column", () => {
        const sign = head.ariaSort === "descending" ? 1 : -1;
        for (const other of heads) other.ariaSort = null;
        head.ariaSort = sign > 0 ? "ascending" : "descending";
        lines.sort((a, b) => sign * ((value(a.row) ?? -1) - (value(b.row) ?? -1)));
        fill(
          body,
          lines.map(({ line }) => line),
        );
      }),
    );
    return head;
  });
  fill(
    body,
    lines.map(({ line }) => line),
  );
  return h("div", "card table", h("table", "", h("thead", "", h("tr", "", heads)), body));
}
