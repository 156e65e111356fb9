<?xml version="1.0" encoding="UTF-8"?>
<!-- A host of the stress check alone. It runs StressUrl. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>stress-host</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.modelberth</groupId>
      <artifactId>modelberth-stress</artifactId>
      <version>1.1.0</version>
    </dependency>
  </dependencies>
</project>
