# From the repository's root: docker build -f deploy/Dockerfile -t seamwatch .

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path . --root /installed

FROM debian:bookworm-slim
# Receivers and PostgreSQL are verified against the system's root certificates.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/seamwatch --no-create-home seamwatch \
    && install -d -m 700 -o seamwatch -g seamwatch /var/lib/seamwatch
COPY --from=build /installed/bin/seamwatch /usr/local/bin/seamwatch

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/seamwatch
VOLUME /var/lib/seamwatch
# This is beyond loopback, so the start needs a token, or --use-owner-token to make one.
ENV SEAMWATCH_LISTEN=0.0.0.0:7327
EXPOSE 7327
ENTRYPOINT ["seamwatch"]
CMD ["serve"]
