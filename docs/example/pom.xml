<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>example</groupId>
  <artifactId>email-service</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <hopover.version>0.1.0-SNAPSHOT</hopover.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.hopover</groupId>
      <artifactId>hopover-dual-publisher</artifactId>
      <version>${hopover.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.hopover</groupId>
      <artifactId>hopover-shadow-consumer</artifactId>
      <version>${hopover.version}</version>
    </dependency>
  </dependencies>

  <build>
    <!-- Leaves the classes in target/classes, and the libraries in target/dependency. -->
    <defaultGoal>compile dependency:copy-dependencies</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
    </plugins>
  </build>
</project>
