<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.modelberth</groupId>
    <artifactId>modelberth-parent</artifactId>
    <version>1.1.0</version>
  </parent>

  <artifactId>modelberth-stress</artifactId>
  <name>Modelberth stress</name>
  <description>A client for model servers, with stress checks and profiles.</description>

  <properties>
    <module.name>dev.modelberth.stress</module.name>
  </properties>

  <dependencies>
    <!-- For the plumbing in dev.modelberth.internal.base, which needs no tokenizer. -->
    <dependency>
      <groupId>dev.modelberth</groupId>
      <artifactId>modelberth-formatters</artifactId>
      <exclusions>
        <exclusion>
          <groupId>ai.djl.huggingface</groupId>
          <artifactId>tokenizers</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>com.squareup.okhttp3</groupId>
      <artifactId>okhttp-jvm</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
