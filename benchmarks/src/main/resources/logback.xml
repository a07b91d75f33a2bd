<!-- PerfTest brings this logger, whose default is to print everything. -->
<configuration>
  <appender name="err" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%msg%n</pattern></encoder>
  </appender>
  <root level="error"><appender-ref ref="err"/></root>
</configuration>
