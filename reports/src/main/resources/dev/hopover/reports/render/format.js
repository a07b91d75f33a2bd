// What the page's scripts share. Users' text enters the page only through textContent.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 21 });
const rounded = (value) => number(Number(value.toPrecision(3)));
const utc = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");

function duration(millis) {
  const [size, unit] = [[3600000, "h"], [60000, "min"], [1000, "s"]].find(([size]) => millis >= size) ?? [1, "ms"];
  return `${rounded(millis / size)} ${unit}`;
}

// Control and direction characters are spelled out, as in the terminal.
const printable = (text) =>
  text.replace(/[\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.map((child) => (typeof child === "string" ? printable(child) : child)));
  return made;
}

// The first cell of each row heads it, and the others are numbers unless it says otherwise.
function table(headings, rows, className = "n") {
  const head = headings.map((text, i) => element("th", { scope: "col", className: i ? className : "" }, text));
  const row = (cells) => cells.map((text, i) => (i ? element("td", { className }, text) : element("th", { scope: "row" }, text)));
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...head)),
    element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...row(cells)))),
  );
}
