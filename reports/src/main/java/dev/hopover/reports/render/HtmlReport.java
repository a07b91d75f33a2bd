package dev.hopover.reports.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.hopover.reports.Count;
import freemarker.template.Configuration;
import freemarker.template.TemplateException;
import freemarker.template.TemplateExceptionHandler;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** One page that needs no network. The template escapes all that it is not told to trust. */
public final class HtmlReport {
  private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";

  private HtmlReport() {}

  public static String render(Page page) {
    Configuration freemarker = new Configuration(Configuration.VERSION_2_3_34);
    freemarker.setClassForTemplateLoading(HtmlReport.class, "");
    freemarker.setDefaultEncoding("UTF-8");
    freemarker.setLocale(Locale.ROOT);
    freemarker.setTemplateExceptionHandler(TemplateExceptionHandler.RETHROW_HANDLER);
    Map<String, Count> counts = new LinkedHashMap<>();
    Stream.of(Count.values()).forEach(count -> counts.put(count.key(), count));
    Map<String, String> settings = new LinkedHashMap<>();
    page.config().routes().forEach(route -> settings.put(route.name(), RouteSettings.of(route)));
    StringWriter html = new StringWriter();
    try {
      freemarker
          .getTemplate("report.ftlh")
          .process(
              Map.of(
                  "page",
                  page,
                  "report",
                  page.report(),
                  "cells",
                  new Cells(),
                  "counts",
                  counts,
                  "settings",
                  settings,
                  "maxFlips",
                  PageData.MAX_FLIPS,
                  "data",
                  PageData.of(page),
                  "style",
                  resources(UPLOT + "uPlot.min.css", "report.css"),
                  "script",
                  resources(
                      UPLOT + "uPlot.iife.min.js",
                      "format.js",
                      "charts.js",
                      "customers.js",
                      "live.js")),
              html);
    } catch (TemplateException | IOException e) {
      throw new IllegalStateException("the report's template is broken", e);
    }
    return html.toString();
  }

  private static String resources(String... names) throws IOException {
    StringJoiner text = new StringJoiner("\n");
    for (String name : names) {
      try (InputStream in = HtmlReport.class.getResourceAsStream(name)) {
        text.add(new String(requireNonNull(in, name).readAllBytes(), UTF_8));
      }
    }
    return text.toString();
  }
}
