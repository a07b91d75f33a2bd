<#macro verdict value><span class="verdict ${value?lower_case}">${{"PASS": "✓", "FAIL": "✕", "INCONCLUSIVE": "?"}[value]} ${value}</span></#macro>
<#macro cell side key bad=false><td class="n<#if bad && side.observed && side.get(counts[key]) gt 0> bad</#if>">${cells.count(side, counts[key])}</td></#macro>
<#macro countRows title keys>
<table>
<thead><tr><th scope="col">${title}</th><th scope="col" class="n">RabbitMQ</th><th scope="col" class="n">Pulsar</th></tr></thead>
<tbody>
<#list keys as key>
<#local bad = ["failed", "unknown", "overdue", "lost", "duplicates", "corrupt", "outOfOrder"]?seq_contains(key)>
<tr><th scope="row">${counts[key].label()}</th><@cell report.totals.rabbitmq key bad/><@cell report.totals.pulsar key bad/></tr>
</#list>
</tbody>
</table>
</#macro>
<#function time instant><#return instant?replace("T", " ")?keep_before("Z")?keep_before(".")></#function>
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="hopover-report-version" content="${report.version}">
<link rel="icon" href="data:,">
<title>${report.verdict}: Hopover report</title>
<style>${style?no_esc}</style>
</head>
<body>
<header class="${report.verdict?lower_case}">
<p class="eyebrow">Hopover report: RabbitMQ to Pulsar</p>
<h1><@verdict report.verdict?string/> ${report.summary}</h1>
<#if report.window??><p>Evidence from ${time(report.window.from)} to ${time(report.window.to)} UTC.<#if report.rehearsal> This was a rehearsal on test destinations: it proves nothing about a real customer.</#if></p></#if>
</header>
<main>
<#list report.findings>
  <section>
    <h2>Findings</h2>
    <#items as finding>
    <div class="finding ${finding.fault?then('fail', 'aside')}">
      <p><span class="verdict">${finding.fault?then("✕ Fault", "Note")}</span> ${cells.text(finding.what)}</p>
      <dl><dt>Likely cause</dt><dd>${finding.cause}</dd><dt>Next step</dt><dd>${finding.nextStep}</dd></dl>
    </div>
    </#items>
  </section>
</#list>
<#if !report.customers?has_content>
<p>To gather evidence, run <code>hopover shadow</code>, move a customer with <code>hopover flags set CUSTOMER shadow</code>, and publish through the library.</p>
<#else>
<section>
<h2>Customers</h2>
<p class="note">One row for each customer and route, worst first. The gates judge Pulsar's copies; RabbitMQ's are the baseline.</p>
<div class="scroll" tabindex="0" role="region" aria-label="Customers">
<table id="customers">
<thead>
<tr><td colspan="4"></td><th colspan="4" scope="colgroup" class="side">Pulsar</th><th colspan="2" scope="colgroup" class="side">RabbitMQ</th><td></td></tr>
<tr><th scope="col">Verdict</th><th scope="col">Customer</th><th scope="col">Route</th><th scope="col">Stage</th><#list ["Delivered", "Lost", "Duplicates", "p99 lag", "Delivered", "p99 lag"] as heading><th scope="col" class="n">${heading}</th></#list><th scope="col">Why</th></tr>
</thead>
<tbody>
<#list cells.worstFirst(report.customers) as row>
<tr><td><@verdict row.verdict?string/></td><th scope="row">${cells.text(row.customer)}</th><td>${row.route}</td><td>${row.stage}</td><@cell row.pulsar "delivered"/><@cell row.pulsar "lost" true/><@cell row.pulsar "duplicates" true/><td class="n">${cells.lag(row.pulsar, row.pulsar.lagMillis.p99)}</td><@cell row.rabbitmq "delivered"/><td class="n">${cells.lag(row.rabbitmq, row.rabbitmq.lagMillis.p99)}</td><td class="why"><#if row.pooled>on the route's pooled evidence<#else><#list row.reasons as reason>${reason}<#sep><br></#list></#if></td></tr>
</#list>
</tbody>
</table>
</div>
</section>
<section>
<h2>Lag</h2>
<p class="note">From a message's due time to the start of its handling, by percentile. Lower is better.</p>
<div class="columns wide-first">
<div id="lag" role="img" aria-label="Both brokers' lag by percentile"></div>
<table>
<thead><tr><th scope="col">Lag</th><th scope="col" class="n">RabbitMQ</th><th scope="col" class="n">Pulsar</th></tr></thead>
<tbody>
<#list {"p50": "median", "p99": "p99", "p999": "p99.9", "max": "longest"} as key, label>
<tr><th scope="row">${label}</th><#list [report.totals.rabbitmq, report.totals.pulsar] as side><td class="n">${cells.lag(side, side.lagMillis[key])}</td></#list></tr>
</#list>
</tbody>
</table>
</div>
</section>
<section>
<h2>Backlog and gates, by route</h2>
<p class="note">Pulsar reports its backlog in entries, and a batch is one entry. The count in messages comes from the evidence, which knows of an ack a moment before Pulsar does. The gates here are on all of a route's customers together.</p>
<#list report.routes as route>
<h3>${route.route} <@verdict route.verdict?string/></h3>
<div class="columns wide-first">
<#if route.backlog.points?has_content>
<div id="backlog-${route?index?c}" role="img" aria-label="Pulsar's reported and true backlog on ${route.route}"></div>
<#else>
<p class="note">No copy went to Pulsar.</p>
</#if>
<table class="gates">
<thead><tr><th scope="col">Gate</th><th scope="col">Threshold</th><th scope="col">Observed</th></tr></thead>
<tbody>
<#list route.gates as gate>
<tr><th scope="row">${gate.name}<#if gate.subscriber??> for ${gate.subscriber}</#if></th><td>${gate.threshold}</td><td>${gate.observed}<#if gate.verdict != "PASS"> <@verdict gate.verdict?string/></#if></td></tr>
</#list>
</tbody>
</table>
</div>
<#if route.work??>
<p>To have shadow consumers work as long as this route's handlers do, put this under its <code>shadow</code>: <code>${route.work}</code></p>
</#if>
</#list>
</section>
<section>
<h2>Where every copy went</h2>
<p class="note">Each copy is in one row of the first table. Each confirmed copy is in one row of the second, once for each subscriber.</p>
<div class="columns">
<@countRows title="Publish" keys=["confirmed", "failed", "unknown", "shed", "sending"]/>
<@countRows title="End" keys=["delivered", "deadLettered", "moved", "expired", "pending", "overdue", "lost", "unverified"]/>
<@countRows title="Beside these" keys=["notYetDue", "redelivered", "duplicates", "corrupt", "early", "outOfOrder", "unexpected", "clockSkew"]/>
</div>
</section>
</#if>
</main>
<div id="charts" data-charts="${charts?replace("\\s+", "", "r")}" hidden></div>
<script>${script?no_esc}</script>
</body>
</html>
