<?xml version="1.0" encoding="UTF-8"?>
<!-- A host of the formatters alone. It runs FormatChat. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>formatters-host</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.modelberth</groupId>
      <artifactId>modelberth-formatters</artifactId>
      <version>1.1.0</version>
    </dependency>
  </dependencies>
</project>
