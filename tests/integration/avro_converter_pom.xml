<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tenon</groupId>
  <artifactId>avro-converter</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.apicurio</groupId>
      <artifactId>apicurio-registry-utils-converter</artifactId>
      <version>2.3.1.Final</version>
      <exclusions>
        <exclusion>
          <groupId>org.apache.kafka</groupId>
          <artifactId>*</artifactId>
        </exclusion>
        <!-- What it needs is not on Maven Central. -->
        <exclusion>
          <groupId>io.apicurio</groupId>
          <artifactId>apicurio-registry-serdes-jsonschema-serde</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
