package dev.hopover.reports.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hopover.reports.Count;
import dev.hopover.reports.Report;
import freemarker.template.Configuration;
import freemarker.template.TemplateException;
import freemarker.template.TemplateExceptionHandler;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** One page that needs no network. The template escapes all that it is not told to trust. */
final class HtmlReport {
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

  private HtmlReport() {}

  static String render(Report report) throws IOException {
    Configuration freemarker = new Configuration(Configuration.VERSION_2_3_34);
    freemarker.setClassForTemplateLoading(HtmlReport.class, "");
    freemarker.setDefaultEncoding("UTF-8");
    freemarker.setLocale(Locale.ROOT);
    freemarker.setTemplateExceptionHandler(TemplateExceptionHandler.RETHROW_HANDLER);
    Map<String, Count> counts = new LinkedHashMap<>();
    Stream.of(Count.values()).forEach(count -> counts.put(count.key(), count));
    Map<String, Object> model =
        Map.of(
            "report",
            report,
            "cells",
            new Cells(),
            "counts",
            counts,
            "charts",
            Json.of(
                Map.of(
                    "lag",
                    report.lag(),
                    "backlogs",
                    report.routes().stream().map(Report.RouteResult::backlog).toList())),
            "style",
            resource(UPLOT + "uPlot.min.css") + resource("report.css"),
            "script",
            resource(UPLOT + "uPlot.iife.min.js") + resource("report.js"));
    StringWriter page = new StringWriter();
    try {
      freemarker.getTemplate("report.ftlh").process(model, page);
    } catch (TemplateException e) {
      throw new IllegalStateException("the report's template is broken", e);
    }
    return page.toString();
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = HtmlReport.class.getResourceAsStream(name)) {
      return new String(requireNonNull(in, name).readAllBytes(), UTF_8);
    }
  }
}
