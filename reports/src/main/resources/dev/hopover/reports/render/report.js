
(() => {
  const data = JSON.parse(document.getElementById("charts").dataset.charts);
  const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(`--${name}`);
  const line = { stroke: colour("line"), width: 1 };
  const axis = (options) => ({ stroke: colour("muted"), grid: line, ticks: line, ...options });
  const orDash = (format) => (_, value) => (value == null ? "–" : format(value));
  const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 21 });
  const rounded = (value) => number(Number(value.toPrecision(3)));
  const duration = (millis) => (millis < 1000 ? `${rounded(millis)} ms` : `${rounded(millis / 1000)} s`);

  function plot(id, options, columns) {
    const element = document.getElementById(id);
    if (!element) return;
    const size = () => ({ width: element.clientWidth, height: 270 });
    const chart = new uPlot({ ...size(), ...options }, columns, element);
    addEventListener("resize", () => chart.setSize(size()));
  }

  // Each further nine of the percentile gets the same width, so that the tail can be read.
  const nines = (percentile) => -Math.log10(1 - percentile / 100);
  const percentile = (x) => `p${Number((100 - 100 / 10 ** x).toFixed(2))}`;
  plot(
    "lag",
    {
      padding: [12, 28, 0, 0],
      scales: { x: { time: false }, y: { range: (_, min, max) => [0, (max || 1) * 1.05] } },
      series: [
        { label: "Percentile", value: orDash(percentile) },
        { label: "RabbitMQ (dashed)", stroke: colour("rabbitmq"), width: 2, dash: [6, 4], value: orDash(duration) },
        { label: "Pulsar", stroke: colour("pulsar"), width: 2, value: orDash(duration) },
      ],
      axes: [
        axis({ splits: () => [0, 50, 90, 99, 99.9, 99.99].map(nines), values: (_, xs) => xs.map(percentile) }),
        axis({ size: 70, values: (_, ys) => ys.map(duration) }),
      ],
    },
    [(p) => nines(p.percentile), (p) => p.rabbitmqMillis, (p) => p.pulsarMillis].map((of) => data.lag.map(of)),
  );

  data.backlogs.forEach(({ accuracy, points }, index) => {
    const utc = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
    const dots = { show: true, size: 6, fill: colour("text") };
    const series = (label, options) => ({ label, width: 1.5, points: { show: false }, value: orDash(number), ...options });
    plot(
      `backlog-${index}`,
      {
        padding: [12, 28, 0, 0],
        tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "UTC"),
        scales: { y: { range: (_, min, max) => [0, Math.max(5, max * 1.05)] } },
        series: [
          { label: "UTC", value: orDash(utc) },
          series(`Messages (${accuracy.replace("-", " ")})`, { stroke: colour("pulsar"), fill: "#1769d120" }),
          series("Reported entries (dots)", { stroke: colour("text"), width: 1, spanGaps: true, points: dots }),
          series("Not yet due (dashed)", { stroke: colour("inconclusive"), dash: [6, 4] }),
        ],
        axes: [axis({ space: 90, values: (_, xs) => xs.map((x) => utc(x).slice(11)) }), axis({ size: 70 })],
      },
      [(p) => p.epochMillis / 1000, (p) => p.messages, (p) => p.reportedEntries, (p) => p.notYetDue].map((of) => points.map(of)),
    );
  });
})();
