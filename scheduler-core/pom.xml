<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.punctual</groupId>
    <artifactId>punctual-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>scheduler-core</artifactId>
  <name>Punctual core</name>
  <description>The delay queue, the executor and the rules of recurring tasks.</description>

  <properties>
    <module.name>dev.punctual</module.name>
    <kafka.peer.version>4.4.0</kafka.peer.version>
    <!-- The race tests take as long as all the others. -->
    <forkCount>2</forkCount>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>${jspecify.version}</version>
    </dependency>

    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <version>3.7</version>
      <scope>test</scope>
    </dependency>

    <!-- The peers in the benchmarks. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-common</artifactId>
      <version>4.2.21.Final</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-server-common</artifactId>
      <version>${kafka.peer.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>${kafka.peer.version}</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>core-benchmarks</id>
      <activation>
        <property>
          <name>benchmark</name>
          <value>core</value>
        </property>
      </activation>
      <properties>
        <benchmark.skip>false</benchmark.skip>
        <benchmark.main>dev.punctual.benchmark.Benchmarks</benchmark.main>
      </properties>
    </profile>
    <profile>
      <id>state-benchmarks</id>
      <activation>
        <property>
          <name>benchmark</name>
          <value>state</value>
        </property>
      </activation>
      <properties>
        <benchmark.skip>false</benchmark.skip>
        <benchmark.main>dev.punctual.benchmark.StateBenchmarks</benchmark.main>
      </properties>
    </profile>
  </profiles>
</project>
