const charts = (() => {
  const { timeline } = data;
  const colour = (name) => Object.assign(() => getComputedStyle(document.body).getPropertyValue(`--${name}`), { variable: `var(--${name})` });
  const line = { stroke: colour("line"), width: 1 };
  const axis = (options) => ({ stroke: colour("muted"), grid: line, ticks: line, ...options });
  const all = [];
  const timelines = [];

  const step = timeline.stepMillis / 1000;
  const times = timeline.pulsar.confirmedPerSecond.map((_, i) => timeline.startMillis / 1000 + i * step);
  const whole = { min: times[0], max: times.at(-1) + step };
  let shown = whole;
  const marks = [
    ...timeline.marks.map(({ kind, fromMillis, toMillis, what }) => ({ kind, from: fromMillis / 1000, to: toMillis / 1000, what })),
    ...data.flips.map(({ when, what }) => ({ kind: "flip", from: Date.parse(when) / 1000, to: Date.parse(when) / 1000, what })),
  ].filter(({ from, to }) => to >= whole.min && from <= whole.max);

  // RabbitMQ is dashed and Pulsar solid, so that colour is never the only difference.
  const RABBITMQ = { stroke: colour("rabbitmq"), dash: [7, 4] };
  const PULSAR = { stroke: colour("pulsar") };
  const isAlone = (values, i) => values[i] != null && values[i - 1] == null && values[i + 1] == null;
  const lonePoints = { show: true, size: 5, filter: (chart, s) => [...chart.data[s].keys()].filter((i) => isAlone(chart.data[s], i)) };
  const series = (label, values, style) => ({ label, values, style: { width: 2, points: lonePoints, ...style } });

  const LINEAR = { range: (_, min, max) => [0, Math.max(1, max ?? 0) * 1.1] };
  const LOGARITHMIC = { distr: 3, range: (_, min, max) => uPlot.rangeLog(min ?? 1, Math.max(max ?? 10, (min ?? 1) * 2), 10, true) };
  const isRound = (value) => Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-9;
  const TIME = {
    scale: LOGARITHMIC,
    format: duration,
    fit: (millis) => (millis == null ? null : Math.max(0.1, millis)),
    axis: { splits: (_, __, min, max) => [0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8].filter((y) => y >= min && y <= max), filter: (_, ys) => ys.map((y) => (isRound(y) ? y : null)) },
  };
  const AMOUNT = { scale: LINEAR, format: number, fit: (value) => value, axis: { incrs: [1, 2, 5].flatMap((m) => [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((e) => m * 10 ** e)).sort((a, b) => a - b) } };

  function legend(lines) {
    const sample = ({ stroke, dash, width }) => {
      const style = !dash ? "solid" : dash[0] < 4 ? "dotted" : "dashed";
      return element("span", { className: "sample", style: `border-top: ${Math.ceil(width)}px ${style} ${stroke.variable}` });
    };
    return element("p", { className: "legend" }, ...lines.map(({ label, style }) => element("span", {}, sample(style), label)));
  }

  function tooltip(tip, lines, unit, title, remarks) {
    return (chart) => {
      const { idx, left } = chart.cursor;
      tip.hidden = idx == null || left < 0 || !chart.over.matches(":hover");
      if (tip.hidden) return;
      const figures = lines.filter(({ values }) => values[idx] != null).map(({ label, values }) => `${label}: ${unit.format(values[idx])}`);
      tip.replaceChildren(element("b", {}, title(chart.data[0][idx])), ...[...figures, ...remarks(chart)].map((text) => element("div", {}, text)));
      tip.style.left = `${Math.max(0, left > chart.over.clientWidth / 2 ? left - tip.offsetWidth - 12 : left + 12)}px`;
    };
  }

  function plot(id, xs, lines, unit, { title, remarks = () => [], x, ...options }) {
    const host = byId(id);
    if (!host) return null;
    const size = () => ({ width: host.clientWidth, height: 220 });
    const tip = element("div", { className: "tip", hidden: true });
    const chart = new uPlot(
      {
        ...size(),
        padding: [18, 24, 0, 0],
        legend: { show: false },
        series: [{}, ...lines.map(({ style }) => style)],
        axes: [axis(x), axis({ size: 64, values: (_, ys) => ys.map((y) => (y == null ? "" : unit.format(y))), ...unit.axis })],
        ...options,
        scales: { ...options.scales, y: unit.scale },
        hooks: { ...options.hooks, setCursor: [tooltip(tip, lines, unit, title, remarks)] },
      },
      [xs, ...lines.map(({ values }) => values.map(unit.fit))],
      host,
    );
    chart.over.append(tip);
    host.after(legend(lines));
    all.push(() => {
      chart.setSize(size());
      chart.redraw();
    });
    return chart;
  }

  function shade(chart) {
    const { ctx, bbox } = chart;
    const position = (time) => Math.min(bbox.left + bbox.width, Math.max(bbox.left, chart.valToPos(time, "x", true)));
    let lastLetterAt = -Infinity;
    ctx.save();
    Object.assign(ctx, { font: `bold ${11 * devicePixelRatio}px system-ui`, textAlign: "center", textBaseline: "bottom" });
    for (const { kind, from, to } of marks.filter((mark) => mark.to >= shown.min && mark.from <= shown.max).sort((a, b) => a.from - b.from)) {
      const width = Math.max(devicePixelRatio, position(to) - position(from));
      ctx.fillStyle = colour({ flip: "muted", gap: "inconclusive" }[kind] ?? "fail")();
      ctx.globalAlpha = width > 3 * devicePixelRatio ? 0.15 : 0.6;
      ctx.fillRect(position(from), bbox.top, width, bbox.height);
      ctx.globalAlpha = 1;
      if (kind !== "flip" || position(from) - lastLetterAt > 10 * devicePixelRatio) {
        ctx.fillText(kind[0].toUpperCase(), position(from) + width / 2, bbox.top - 2);
        lastLetterAt = position(from);
      }
    }
    ctx.restore();
  }

  function show(range) {
    const span = Math.min(whole.max - whole.min, Math.max(2 * step, range.max - range.min));
    const min = Math.min(whole.max - span, Math.max(whole.min, range.min));
    shown = span >= whole.max - whole.min ? whole : { min, max: min + span };
    timelines.forEach((chart) => chart.setScale("x", shown));
    byId("shown").textContent = `${utc(shown.min)} to ${utc(shown.max)} UTC`;
  }

  function overTime(id, xs, lines, unit) {
    const chart = plot(id, xs, lines, unit, {
      title: (time) => `${utc(time)} UTC`,
      remarks: (at) => {
        const [from, to] = [-5, 5].map((pixels) => at.posToVal(at.cursor.left + pixels, "x"));
        return marks.filter((mark) => mark.to >= from && mark.from <= to).slice(0, 5).map((mark) => mark.what);
      },
      x: { space: 90, values: (_, ticks) => ticks.map((time) => (shown.max - shown.min > 86400 ? utc(time).slice(5, 16) : utc(time).slice(11))), incrs: [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400, 604800, 2592000] },
      scales: { x: { time: false, range: () => [shown.min, shown.max] } },
      cursor: { y: false, sync: { key: "time" }, drag: { setScale: false }, bind: { dblclick: () => () => show(whole) } },
      hooks: {
        drawAxes: [shade],
        setSelect: [
          (at) => {
            const { left, width } = at.select;
            if (width > 4 && at.over.matches(":hover")) show({ min: at.posToVal(left, "x"), max: at.posToVal(left + width, "x") });
            at.setSelect({ width: 0, height: 0 }, false);
          },
        ],
      },
    });
    if (chart) timelines.push(chart);
  }

  const both = (figure, bold, thin) => [
    series(`Pulsar ${bold[0]}`, figure(timeline.pulsar)[bold[1]], PULSAR),
    series(`Pulsar ${thin[0]}`, figure(timeline.pulsar)[thin[1]], { ...PULSAR, width: 1 }),
    series(`RabbitMQ ${bold[0]}`, figure(timeline.rabbitmq)[bold[1]], RABBITMQ),
    series(`RabbitMQ ${thin[0]}`, figure(timeline.rabbitmq)[thin[1]], { ...RABBITMQ, width: 1 }),
  ];
  overTime("lag-time", times, both((side) => side.lagMillis, ["p99", "p99"], ["median", "p50"]), TIME);
  overTime("confirm", times, both((side) => side.confirmMillis, ["p99", "p99"], ["median", "p50"]), TIME);
  overTime("throughput", times, both((side) => side, ["delivered", "deliveredPerSecond"], ["confirmed", "confirmedPerSecond"]), AMOUNT);

  data.backlogs.forEach(({ accuracy, points }, index) => {
    const of = (key) => points.map((point) => point[key]);
    const lines = [
      series(`Messages (${accuracy.replace("-", " ")})`, of("messages"), { ...PULSAR, fill: "#1769d118" }),
      series("Entries, as Pulsar reports", of("reportedEntries"), { stroke: colour("text"), dash: [2, 3], spanGaps: true, points: { show: true, size: 4 } }),
      series("Not yet due", of("notYetDue"), { stroke: colour("inconclusive"), dash: [7, 4] }),
    ];
    overTime(`backlog-${index}`, of("epochMillis").map((millis) => millis / 1000), lines, AMOUNT);
  });

  const STAGES = { rabbitmq: RABBITMQ, shadow: { stroke: colour("muted"), dash: [2, 3] }, cutover: { stroke: colour("pass"), width: 1 }, pulsar: { ...PULSAR, width: 3 } };
  const stepped = { paths: uPlot.paths.stepped({ align: 1 }) };
  overTime("stages", times, Object.entries(STAGES).map(([stage, style]) => series(stage, timeline.stages[stage], { ...style, ...stepped })), AMOUNT);

  // Each further nine of the percentile gets the same width, so that the tail can be read.
  const nines = (percentile) => -Math.log10(1 - percentile / 100);
  const percentile = (x) => `p${Number((100 - 100 / 10 ** x).toFixed(2))}`;
  const curves = (lag, suffix, style) => {
    const of = (key) => data.lag.map((point) => lag.find((other) => other.percentile === point.percentile)?.[key] ?? null);
    return [series(`Pulsar${suffix}`, of("pulsarMillis"), { ...PULSAR, ...style }), series(`RabbitMQ${suffix}`, of("rabbitmqMillis"), { ...RABBITMQ, ...style })];
  };
  plot("lag", data.lag.map((point) => nines(point.percentile)), [...curves(data.lag, "", {}), ...(data.earlierLag?.length ? curves(data.earlierLag, ", earlier", { width: 1 }) : [])], TIME, {
    title: percentile,
    x: { splits: () => [0, 50, 90, 99, 99.9, 99.99].map(nines), values: (_, xs) => xs.map(percentile) },
    scales: { x: { time: false } },
    cursor: { y: false },
  });

  if (timelines.length) {
    for (const button of document.querySelectorAll("[data-zoom]")) {
      button.onclick = () => {
        const [middle, span] = [(shown.min + shown.max) / 2, shown.max - shown.min];
        const [factor, shift] = button.dataset.zoom.split(" ").map(Number);
        show({ min: middle + span * (shift - factor / 2), max: middle + span * (shift + factor / 2) });
      };
    }
    show(whole);
  }
  const redraw = () => all.forEach((again) => again());
  addEventListener("resize", redraw);
  ["print", "(prefers-color-scheme: dark)"].forEach((media) => matchMedia(media).addEventListener("change", redraw));
  return { isZoomed: () => shown !== whole };
})();
