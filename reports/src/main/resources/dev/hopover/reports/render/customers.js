// The view is kept in the address after #, so that a link shows the same to someone else.
(() => {
  if (!byId("customers")) return;
  const PAGE = 15;
  const PRINTED = 1000;
  const FILTERS = ["search", "route", "stage", "verdict"];
  const SIGNS = { PASS: "✓", FAIL: "✕", INCONCLUSIVE: "?", "NOT SHADOWED": "–" };
  const LAGS = ["median", "p99", "p99.9", "longest"];
  const text = (index) => data.texts[index];

  function side([observed, pairs, lag, causes]) {
    const counts = {};
    for (let i = 0; i < pairs.length; i += 2) counts[data.counts[pairs[i]].key] = pairs[i + 1];
    return { observed, counts, lag, causes };
  }
  const rows = data.customers.map(([name, route, stage, verdict, reasons, pulsar, rabbitmq, subscribers], rank) => ({
    name, rank, subscribers,
    route: text(route), stage: text(stage), verdict: text(verdict), reasons: reasons.map(text),
    pulsar: side(pulsar), rabbitmq: side(rabbitmq),
  }));

  const countOf = (of, { key, needsReceipts }) => (needsReceipts && !of.observed ? null : (of.counts[key] ?? 0));
  const countText = (count) => (count == null ? "not observed" : number(count));
  const lagText = (millis) => (millis == null ? "–" : duration(millis));
  const verdictOf = ({ verdict }) => element("span", { className: `verdict ${verdict.toLowerCase().replace(" ", "-")}` }, `${SIGNS[verdict]} ${verdict}`);
  const view = () => new URLSearchParams(location.hash.slice(1));

  function address(changes) {
    const parameters = view();
    for (const [key, value] of Object.entries(changes)) value ? parameters.set(key, value) : parameters.delete(key);
    return `#${parameters}`;
  }

  function change(changes) {
    history.replaceState(null, "", address(changes));
    render();
  }

  const count = (broker, key, bad) => {
    const value = (row) => countOf(row[broker], data.counts.find((one) => one.key === key));
    return { value, cell: (row) => element("td", { className: bad && value(row) ? "n bad" : "n" }, countText(value(row))) };
  };
  const p99 = (broker) => ({ value: (row) => row[broker].lag[1], cell: (row) => element("td", { className: "n" }, lagText(row[broker].lag[1])) });
  const link = (row) => element("a", { href: address({ customer: row.name, on: row.route }) }, row.name);
  const COLUMNS = {
    verdict: { value: (row) => row.rank, cell: (row) => element("td", {}, verdictOf(row)) },
    customer: { value: (row) => row.name, cell: (row) => element("th", { scope: "row" }, link(row)) },
    route: { value: (row) => row.route, cell: (row) => element("td", {}, row.route) },
    stage: { value: (row) => ["rabbitmq", "shadow", "cutover", "pulsar"].indexOf(row.stage), cell: (row) => element("td", {}, row.stage) },
    delivered: count("pulsar", "delivered"),
    lost: count("pulsar", "lost", true),
    duplicates: count("pulsar", "duplicates", true),
    lag: p99("pulsar"),
    "rabbitmq-delivered": count("rabbitmq", "delivered"),
    "rabbitmq-lag": p99("rabbitmq"),
  };
  const collator = new Intl.Collator("en", { numeric: true });
  const folded = (name) => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const sorting = () => view().get("sort") ?? "verdict";

  function selected() {
    const wanted = view();
    const search = folded(wanted.get("search") ?? "").trim();
    const filters = FILTERS.slice(1).map((key) => [key, wanted.get(key)]).filter(([, value]) => value);
    const key = sorting().replace(/^-/, "");
    const { value } = Object.hasOwn(COLUMNS, key) ? COLUMNS[key] : COLUMNS.verdict;
    const sign = sorting().startsWith("-") ? -1 : 1;
    return rows
      .filter((row) => filters.every(([name, value]) => row[name] === value) && (!search || (row.folded ??= folded(row.name)).includes(search)))
      .map((row) => [value(row) ?? -1, row])
      .sort(([a], [b]) => sign * (typeof a === "string" ? collator.compare(a, b) : a - b))
      .map(([, row]) => row);
  }

  function renderTable(size) {
    const found = selected();
    const pages = Math.max(1, Math.ceil(found.length / size));
    const page = size === PAGE ? Math.min(pages, Math.max(1, parseInt(view().get("page")) || 1)) : 1;
    const shown = found.slice((page - 1) * size, page * size);
    const brief = ({ verdict, reasons }) =>
      verdict === "PASS" && reasons.length ? "on the route's pooled evidence" : (reasons[0] ?? "") + (reasons.length > 1 ? `, and ${reasons.length - 1} more` : "");
    const why = (row) => element("td", { className: "why" }, brief(row));
    byId("customers").tBodies[0].replaceChildren(...shown.map((row) => element("tr", {}, ...Object.values(COLUMNS).map(({ cell }) => cell(row)), why(row))));
    byId("found").textContent = found.length ? `Rows ${number((page - 1) * size + 1)} to ${number((page - 1) * size + shown.length)} of ${number(found.length)}` : "No customer matches.";
    for (const [id, to] of [["previous", page - 1], ["next", page + 1]]) {
      Object.assign(byId(id), { disabled: to < 1 || to > pages, onclick: () => change({ page: to }) });
    }
    for (const button of document.querySelectorAll("[data-sort]")) {
      button.parentElement.ariaSort = { [button.dataset.sort]: "ascending", [`-${button.dataset.sort}`]: "descending" }[sorting()] ?? null;
    }
  }

  function figures(title, pulsar, rabbitmq) {
    const sides = [pulsar, rabbitmq];
    const counts = data.counts.filter(({ key }) => ["delivered", "lost", "duplicates"].includes(key) || sides.some((one) => one.counts[key]));
    return table(
      [title, "Pulsar", "RabbitMQ"],
      [...counts.map((one) => [one.label, ...sides.map((of) => countText(countOf(of, one)))]), ...LAGS.map((label, i) => [`${label} lag`, ...sides.map((of) => lagText(of.lag[i]))])],
    );
  }

  function renderDetail() {
    const [name, route] = ["customer", "on"].map((key) => view().get(key));
    const dialog = byId("detail");
    if (name == null) return dialog.close();
    const own = rows.filter((row) => row.name === name);
    const row = own.find((one) => one.route === route) ?? own[0];
    const list = (items) => element("ul", {}, ...items.map((item) => element("li", {}, item)));
    const label = (key) => data.counts.find((one) => one.key === text(key)).label;
    const causes = (title, of) => of.causes.map(([key, cause, copies]) => `${title}: ${number(copies)} ${label(key)} (${text(cause)})`);
    byId("detail-name").textContent = printable(name);
    byId("detail-body").replaceChildren(
      ...(!row
        ? [element("p", {}, "This customer has no messages in this report.")]
        : [
            element("p", {}, verdictOf(row), ` on ${row.route}, in stage ${row.stage}`),
            list([...row.reasons, ...causes("Pulsar", row.pulsar), ...causes("RabbitMQ", row.rabbitmq)]),
            figures("Copies", row.pulsar, row.rabbitmq),
            ...row.subscribers.map(([subscriber, pulsar, rabbitmq]) => figures(`For ${text(subscriber)}`, side(pulsar), side(rabbitmq))),
            list(own.filter((other) => other !== row).map((other) => element("a", { href: link(other).hash }, verdictOf(other), ` on ${other.route}`))),
            element("p", { className: "note" }, "To share this, copy the page's address."),
          ]),
    );
    if (!dialog.open) dialog.showModal();
  }

  function render() {
    FILTERS.forEach((key) => (byId(key).value = view().get(key) ?? ""));
    renderTable(PAGE);
    renderDetail();
  }

  // A spreadsheet would run a cell that begins like a formula, even in quotes.
  const csvCell = (value) => (typeof value !== "string" ? (value ?? "") : `"${(/^\s*[=+\-@＝＋－＠]/.test(value) ? "'" : "") + printable(value).replaceAll('"', '""')}"`);

  function exportCsv() {
    const brokers = ["pulsar", "rabbitmq"];
    const headings = brokers.flatMap((broker) => [...data.counts.map(({ key }) => key), "p50Millis", "p99Millis", "p999Millis", "maxMillis"].map((key) => `${broker}.${key}`));
    const figuresOf = (of) => [...data.counts.map((one) => countOf(of, one)), ...LAGS.map((_, i) => of.lag[i])];
    const lines = [
      ["customer", "route", "stage", "verdict", "reasons", ...headings],
      ...selected().map((row) => [row.name, row.route, row.stage, row.verdict, row.reasons.join("; "), ...brokers.flatMap((broker) => figuresOf(row[broker]))]),
    ];
    // Without the mark, Excel does not read it as UTF-8.
    const file = new Blob(["\uFEFF", ...lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`)], { type: "text/csv" });
    element("a", { href: URL.createObjectURL(file), download: "customers.csv" }).click();
  }

  for (const key of FILTERS) {
    if (key !== "search") byId(key).append(...[...new Set(rows.map((row) => row[key]))].sort().map((value) => element("option", { value }, value)));
    byId(key).oninput = ({ target }) => change({ [key]: target.value, page: "" });
  }
  for (const button of document.querySelectorAll("[data-sort]")) {
    const key = button.dataset.sort;
    const [first, second] = button.parentElement.classList.contains("n") ? [`-${key}`, key] : [key, `-${key}`];
    button.onclick = () => change({ sort: sorting() === first ? second : first, page: "" });
  }
  byId("csv").onclick = exportCsv;
  // The table stays as it is, so that the focus can return to its link.
  byId("detail").onclose = () => history.replaceState(null, "", address({ customer: "", on: "" }));
  addEventListener("hashchange", () => (view().has("customer") ? renderDetail() : render()));
  addEventListener("beforeprint", () => renderTable(PRINTED));
  addEventListener("afterprint", () => renderTable(PAGE));
  render();
})();
