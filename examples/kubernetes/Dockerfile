# The image of an upload Job. Build it from the root of the checkout, at the host's version:
#   docker build --file examples/kubernetes/Dockerfile --tag modelberth-worker .
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY pom.xml ./
COPY formatters formatters
COPY stress stress
COPY core core
COPY examples examples
RUN mvn --batch-mode --quiet -DskipTests clean package

FROM eclipse-temurin:17-jre
COPY --from=build /src/examples/target/lib /opt/modelberth
USER 65532:65532
ENTRYPOINT ["java", "-XX:+UseSerialGC", "-Xmn32m", "-XX:MaxRAMPercentage=60", \
  "-cp", "/opt/modelberth/*", "dev.modelberth.worker.Worker"]
