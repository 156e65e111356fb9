<?xml version="1.0" encoding="UTF-8"?>
<!-- A host without AWS, fabric8 and SQLite. It runs OnPostgresql. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>core-lean-host</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.modelberth</groupId>
      <artifactId>modelberth-core</artifactId>
      <version>1.1.0</version>
      <exclusions>
        <exclusion><groupId>software.amazon.awssdk</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>io.fabric8</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.xerial</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.postgresql</groupId>
      <artifactId>postgresql</artifactId>
      <version>42.7.15</version>
    </dependency>
    <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
      <version>7.1.0</version>
    </dependency>
  </dependencies>
</project>
