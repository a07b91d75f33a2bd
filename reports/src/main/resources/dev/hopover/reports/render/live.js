// Only a page from 'hopover serve' asks for anything, and only of that server.
(() => {
  if (!data.edition) return;
  const status = byId("live");
  const isInUse = () =>
    charts.isZoomed() || document.querySelector("dialog[open], details[open], input:focus, select:focus, :focus-visible, .u-over:hover") || byId("traced").hasChildNodes() || !getSelection().isCollapsed;

  async function follow() {
    try {
      const answer = await fetch("edition");
      if (!answer.ok) throw new Error(answer.statusText);
      const edition = await answer.text();
      if (edition !== data.edition && !isInUse()) return location.reload();
      status.textContent = edition === data.edition ? "Live: this is the latest evidence." : "There is newer evidence. The page waits while you use it; reload to see it now.";
    } catch {
      status.textContent = "The server does not answer. This page may be out of date.";
    }
    setTimeout(follow, 5000);
  }
  setTimeout(follow, 5000);

  const history = ({ id, stage, steps, endings }) => [
    element("h3", {}, `${id}, in stage ${stage}`),
    table(["Time", "Broker", "Event"], steps.map(({ at, broker, what }) => [at, broker ?? "", what]), ""),
    table(["Broker", "Copy", "Subscriber", "Outcome", "Cause"], endings.map((end) => [end.broker, end.role, end.subscriber ?? "", end.outcome, end.cause]), ""),
  ];
  byId("lookup").onsubmit = async (event) => {
    event.preventDefault();
    const id = byId("message-id").value.trim();
    const say = (sentence) => [element("p", {}, sentence)];
    const found = async () => {
      const answer = await fetch(`trace?${new URLSearchParams({ id })}`);
      if (!answer.ok) return say(await answer.text());
      const { messages } = await answer.json();
      return messages.length ? messages.flatMap(history) : say("The evidence has no such message.");
    };
    byId("traced").replaceChildren(...(id ? await found().catch(() => say("The server does not answer.")) : []));
  };
})();
