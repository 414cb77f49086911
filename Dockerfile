ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
ARG NODE_IMAGE=docker.io/library/node:24-bookworm-slim

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH
ARG VERSION=""
WORKDIR /src
COPY . .
RUN GOARCH=$TARGETARCH sh .ci/release/build /gtwy-gate "$VERSION"

FROM $NODE_IMAGE
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/*

# The gate starts as root, as a container action has to, and runs reviewers as this user.
# The runner mounts its world-readable files below /github.
RUN useradd --uid 10001 --user-group --shell /usr/sbin/nologin gtwy-reviewer \
    && mkdir --mode 700 /github

COPY --from=build /gtwy-gate /usr/local/bin/gtwy-gate

# The binary knows which version of each CLI it is tested with. CLIS names some; empty means all.
ARG CLIS=""
RUN HOME=/tmp/home GTWY_GATE_HOME=/opt/gtwy-gate gtwy-gate install $CLIS \
    && for cli in /opt/gtwy-gate/clis/*; do ln -s "$cli/node_modules/.bin/${cli##*/}" /usr/local/bin/; done \
    && rm -rf /tmp/*

# No shell in between: dash would drop INPUT_ variables that have a hyphen.
ENTRYPOINT ["/usr/local/bin/gtwy-gate"]
