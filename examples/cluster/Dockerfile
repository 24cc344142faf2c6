# An image of `weft` for CPUs. From the repository's root:
#   docker build -f examples/cluster/Dockerfile -t weft .
FROM debian:12 AS build
WORKDIR /opt/weft
COPY . .
RUN ./dev package

FROM debian:12-slim
COPY --from=build /opt/weft/build/packages/*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 weft
USER 1000
WORKDIR /home/weft
ENTRYPOINT ["weft"]
