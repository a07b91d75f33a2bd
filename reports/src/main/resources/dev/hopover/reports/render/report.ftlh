<#macro verdict value><span class="verdict ${value?lower_case}">${{"PASS": "✓", "FAIL": "✕", "INCONCLUSIVE": "?"}[value]} ${value}</span></#macro>
<#macro cell side key bad=false><td class="n<#if bad && side.observed && side.get(counts[key]) gt 0> bad</#if>">${cells.count(side, counts[key])}</td></#macro>
<#macro countRows title keys total="">
<table>
<thead><tr><th scope="col">${title}</th><th scope="col" class="n">Pulsar</th><th scope="col" class="n">RabbitMQ</th></tr></thead>
<tbody>
<#list keys as key>
<#local bad = ["failed", "unknown", "overdue", "lost", "duplicates", "corrupt", "outOfOrder"]?seq_contains(key)>
<tr><th scope="row">${counts[key].label()}</th><@cell report.totals.pulsar key bad/><@cell report.totals.rabbitmq key bad/></tr>
</#list>
</tbody>
<#if total?has_content><tfoot><tr><th scope="row">${total}</th><#list [report.totals.pulsar, report.totals.rabbitmq] as side><#local sum = 0><#list keys as key><#local sum += side.get(counts[key])></#list><td class="n">${cells.number(sum)}</td></#list></tr></tfoot></#if>
</table>
</#macro>
<#macro tile tone count label><li class="${(count gt 0)?then(tone, 'aside')}"><b>${cells.number(count)}</b> ${label}</li></#macro>
<#macro chart id title note><figure><figcaption><b>${title}</b> ${note}</figcaption><div id="${id}" role="img" aria-label="${title}"></div></figure></#macro>
<#macro sortable key heading class=""><th scope="col" class="${class}"><button data-sort="${key}">${heading}</button></th></#macro>
<#function time instant><#return instant?replace("T", " ")?keep_before("Z")?keep_before(".")></#function>
<#assign any = report.customers?has_content>
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:<#if page.edition??>; connect-src 'self'</#if>">
<meta name="hopover-report-version" content="${report.version}">
<link rel="icon" href="data:,">
<title>${report.verdict}: Hopover report</title>
<style>${style?no_esc}</style>
</head>
<body>
<header class="${report.verdict?lower_case}">
<p class="eyebrow">Hopover report: RabbitMQ to Pulsar<#if report.window??>, ${time(report.window.from)} to ${time(report.window.to)} UTC</#if></p>
<h1><@verdict report.verdict?string/> ${report.sentence()}</h1>
<#if any>
<ul class="tiles">
<@tile "pass" report.readiness.ready "ready"/><@tile "fail" report.readiness.blocked "blocked"/><@tile "inconclusive" report.readiness.shortOfEvidence "short of evidence"/>
<#if report.readiness.notShadowed gt 0><@tile "aside" report.readiness.notShadowed "not yet shadowed"/></#if>
</ul>
</#if>
<p><b>Next.</b> ${report.next.what}: <code id="command">${report.next.command}</code></p>
<#if report.rehearsal><p class="note">This was a rehearsal on test destinations: it proves nothing about a real customer.</p></#if>
<#if report.mirrored><p class="note">Some of this traffic came through a mirror: its delays are untested, and it permits no cutover.</p></#if>
<#if page.edition??><p class="note" id="live" role="status">Live.</p></#if>
</header>
<main>
<#if page.edition??>
<section>
<form id="lookup" class="controls"><label>Look up a message <input id="message-id" type="search" size="44" placeholder="Hopover's id, a stamp, or your message id"></label><button>Trace</button></form>
<div id="traced" aria-live="polite"></div>
</section>
</#if>
<#if any || report.findings?has_content>
<section>
<h2>Findings</h2>
<#list report.findings as finding>
<div class="finding ${finding.fault?then('fail', 'aside')}">
<p><span class="verdict">${finding.fault?then("✕ Fault", "Note")}</span> ${cells.text(finding.what)}</p>
<dl><#if finding.when??><dt>When</dt><dd>${finding.when}</dd></#if><dt>Likely cause</dt><dd>${finding.cause}</dd><dt>Next step</dt><dd>${finding.nextStep}</dd></dl>
</div>
<#else>
<p class="note">None.</p>
</#list>
</section>
</#if>
<#if page.comparison??>
<section id="comparison">
<h2>Beside the earlier report</h2>
<div class="columns compared">
<table>
<thead><tr><td></td><th scope="col" class="n">Earlier</th><th scope="col" class="n">Now</th><th scope="col" class="n">Change</th></tr></thead>
<tbody><#list page.comparison.rows as row><tr><th scope="row">${row.what}</th><td class="n">${cells.text(row.earlier)}</td><td class="n">${row.now}</td><td class="n">${row.change}</td></tr></#list></tbody>
</table>
<#list page.comparison.changes[0..*30]>
<table>
<thead><tr><th scope="col">Verdicts that changed: ${cells.number(page.comparison.changes?size)}</th><th scope="col">Earlier</th><th scope="col">Now</th></tr></thead>
<tbody><#items as row><tr><th scope="row">${cells.text(row.what)}</th><td>${cells.text(row.earlier)}</td><td><@verdict row.now/></td></tr></#items></tbody>
</table>
<#else>
<p class="note">No customer's verdict has changed on a route that is in both.</p>
</#list>
</div>
</section>
</#if>
<#if any>
<section>
<h2>Gates</h2>
<p class="note">They judge Pulsar's copies, here for all of a route's customers together. Each customer is also judged alone.</p>
<div class="columns fitted">
<#list report.routes as route>
<div>
<h3>${route.route} <@verdict route.verdict?string/></h3>
<table class="gates">
<thead><tr><th scope="col">Gate</th><th scope="col">Threshold</th><th scope="col">Observed</th></tr></thead>
<tbody>
<#list route.gates as gate>
<tr><th scope="row">${gate.name}<#if gate.subscriber??> for ${gate.subscriber}</#if></th><td>${gate.threshold}</td><td>${gate.observed} <#if gate.verdict == "PASS"><span class="verdict pass" role="img" aria-label="met">✓</span><#else><@verdict gate.verdict?string/></#if></td></tr>
</#list>
</tbody>
</table>
<#if route.work??><p class="note">To have shadow consumers work as long as this route's handlers do, put this under its <code>shadow</code>: <code>${route.work}</code></p></#if>
</div>
</#list>
</div>
</section>
<section>
<h2>Customers</h2>
<p class="note">One row for each customer and route, worst first. Open a name for its detail.<noscript> This table and the charts need JavaScript; report.json has the same figures.</noscript></p>
<div class="controls">
<label>Search <input id="search" type="search"></label>
<#list ["Route", "Stage", "Verdict"] as filter><label>${filter} <select id="${filter?lower_case}"><option value="">all</option></select></label></#list>
<button id="csv">Export CSV</button>
</div>
<div class="scroll" tabindex="0" role="region" aria-label="Customers">
<table id="customers">
<thead>
<tr><td colspan="4"></td><th colspan="4" scope="colgroup" class="side">Pulsar</th><th colspan="2" scope="colgroup" class="side">RabbitMQ</th><td></td></tr>
<tr><@sortable "verdict" "Verdict"/><@sortable "customer" "Customer"/><@sortable "route" "Route"/><@sortable "stage" "Stage"/><@sortable "delivered" "Delivered" "n"/><@sortable "lost" "Lost" "n"/><@sortable "duplicates" "Duplicates" "n"/><@sortable "lag" "p99 lag" "n"/><@sortable "rabbitmq-delivered" "Delivered" "n"/><@sortable "rabbitmq-lag" "p99 lag" "n"/><th scope="col">Why</th></tr>
</thead>
<tbody></tbody>
</table>
</div>
<p class="controls paging"><span id="found" role="status"></span><button id="previous">Previous</button><button id="next">Next</button></p>
<dialog id="detail" aria-labelledby="detail-name"><form method="dialog"><button>Close</button></form><h2 id="detail-name"></h2><div id="detail-body"></div></dialog>
</section>
<section>
<h2>Pulsar beside RabbitMQ</h2>
<div class="columns wide-first">
<@chart "lag" "Lag by percentile." "From a message's due time to the start of its handling. Lower is better."/>
<table>
<thead><tr><th scope="col">Lag</th><th scope="col" class="n">Pulsar</th><th scope="col" class="n">RabbitMQ</th></tr></thead>
<tbody>
<#list {"p50": "median", "p99": "p99", "p999": "p99.9", "max": "longest"} as key, label>
<tr><th scope="row">${label}</th><#list [report.totals.pulsar, report.totals.rabbitmq] as side><td class="n">${cells.lag(side, side.lagMillis[key])}</td></#list></tr>
</#list>
</tbody>
</table>
</div>
<h3>Over time</h3>
<p class="note">Drag over a chart to zoom them all. Letters mark a <b>F</b>lip, <b>B</b>locked publishers, an <b>O</b>utage and a <b>G</b>ap in the evidence.</p>
<p class="controls"><button data-zoom="0.5 0">Zoom in</button><button data-zoom="2 0">Zoom out</button><button data-zoom="1 -0.5">Earlier</button><button data-zoom="1 0.5">Later</button><button data-zoom="1e9 0">All</button><span id="shown" role="status"></span></p>
<div class="columns two">
<@chart "lag-time" "Lag." "By when handling started."/>
<@chart "throughput" "Throughput." "Copies a second."/>
<@chart "confirm" "Publish confirm time." "From the call to the broker's answer."/>
<#list report.routes as route><#if route.backlog.points?has_content><@chart "backlog-${route?index?c}" "Pulsar's backlog on ${route.route}." "It reports a batch as one entry."/></#if></#list>
</div>
<#list report.timeline.marks>
<details><summary>Blockages, outages and gaps: ${report.timeline.marks?size}</summary><ul><#items as mark><li>${time(mark.fromMillis?number_to_datetime?iso_utc)} UTC<#if mark.toMillis gt mark.fromMillis>, for ${cells.time(mark.toMillis - mark.fromMillis)}</#if>: ${mark.what}</li></#items></ul></details>
</#list>
</section>
<section>
<h2>Where every message went</h2>
<p class="note">Each copy is in one row of the first table. Each confirmed copy is in one row of the second, once for each subscriber.</p>
<div class="columns">
<@countRows title="Publish" keys=["confirmed", "failed", "unknown", "shed", "sending"] total="all copies"/>
<@countRows title="End" keys=["delivered", "deadLettered", "moved", "expired", "pending", "overdue", "lost", "unverified"] total="all confirmed"/>
<@countRows title="Beside these" keys=["notYetDue", "redelivered", "duplicates", "corrupt", "early", "outOfOrder", "unexpected", "clockSkew"]/>
</div>
<#list report.examples as examples>
<details>
<summary>${examples.broker}: ${counts[examples.count].label()}, ${examples.messages?size} of ${cells.number(report.totals.on(examples.broker).get(counts[examples.count]))} as examples</summary>
<#list examples.messages as message>
<h3 class="id">${cells.text(message.id)}<#if message.applicationId?has_content> (${cells.text(message.applicationId)})</#if></h3>
<table class="history"><tbody>
<#list message.steps as step><tr><td>${step.at?replace("T", " ")?keep_before("Z")}</td><td>${step.broker!}</td><td>${cells.text(step.what)}</td></tr></#list>
<#list message.endings as end><tr><th scope="row">In the end</th><td>${end.broker}</td><td>The ${end.role} copy<#if end.subscriber??> for ${end.subscriber}</#if>: <b>${counts[end.outcome].label()}</b><#if end.cause?has_content> (${end.cause})</#if></td></tr></#list>
</tbody></table>
</#list>
</details>
</#list>
</section>
</#if>
<section>
<h2>Progress and settings</h2>
<#if any><@chart "stages" "Customers by stage." "By their latest message in the window so far, once for each route."/></#if>
<#list page.flips?reverse[0..*maxFlips]>
<details>
<summary>Flag history: <#if page.flips?size gt maxFlips>the latest ${maxFlips} of </#if>${cells.number(page.flips?size)}</summary>
<table id="flips">
<thead><tr><#list ["When (UTC)", "Who", "Route", "Customer", "From", "To", "Why"] as heading><th scope="col">${heading}</th></#list></tr></thead>
<tbody><#items as flip><tr><td>${time(flip.when)}</td><td>${cells.text(flip.who)}</td><td>${flip.route}</td><td>${cells.text(flip.customer!"(all others)")}</td><td>${flip.from}</td><td>${flip.to}</td><td>${cells.text(flip.why)}<#if flip.forced> <b>Forced</b><#list flip.overridden> past <#items as gate>${cells.text(gate)}<#sep>; </#items></#list></#if></td></tr></#items></tbody>
</table>
</details>
<#else>
<p class="note">Flag history: ${page.flipsMissing!"no flips"}.</p>
</#list>
<dl class="settings">
<dt>Window</dt><dd><#if report.window??>Messages due from ${time(report.window.from)}; the evidence ends at ${time(report.window.to)}.<#else>There is no evidence.</#if> All times are UTC.</dd>
<#list report.brokers as broker><dt>${broker.broker}</dt><dd>${cells.text(broker.version)}<#list broker.settings>; <#items as key, value>${cells.text(key)} ${cells.text(value)}<#sep>, </#items></#list></dd></#list>
<#list settings as route, line><dt>${route}</dt><dd>${line}</dd></#list>
</dl>
</section>
</main>
<script id="data" type="application/json">${data?no_esc}</script>
<script>{${script?no_esc}
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
}</script>
</body>
</html>
