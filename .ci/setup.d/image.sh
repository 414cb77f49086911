# shellcheck shell=bash disable=SC2154
# Builds the Dockerfile as localhost/gtwy-gate-ci. No registry of images is needed: Debian with Node.js
# stands in for the base image, and this machine's Go and its caches are mounted for the build.
apt_install podman buildah runc mmdebstrap debian-archive-keyring
conda_install node --relocate-prefix /opt/node nodejs=24
ln -sf /usr/bin/podman "$cache/bin/"

node_image=localhost/gtwy-gate-ci-node:24
go_image=localhost/gtwy-gate-ci-go:24
if ! podman image exists "$go_image"; then
  printf 'cache=/mnt/npm\ncafile=/mnt/ca.crt\nprefer-offline=true\nregistry=%s\n' "$(npm config get registry)" >"$cache/npmrc"
  # shellcheck disable=SC2016
  mmdebstrap --quiet --variant=apt \
    --customize-hook="cp -a '$cache/conda/node' \"\$1/opt/node\"" \
    --customize-hook="mkdir -p \"\$1/opt/node/etc\" && cp '$cache/npmrc' \"\$1/opt/node/etc/npmrc\"" \
    --customize-hook='rm -r "$1/opt/node/include" && ln -s /opt/node/bin/node /opt/node/bin/npm "$1/usr/local/bin/"' \
    bookworm "$cache/base.tar"
  path=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  podman import --quiet --change "ENV PATH=$path" "$cache/base.tar" "$node_image"
  podman import --quiet --change "ENV PATH=/mnt/go/bin:$path" --change "ENV GOPROXY=off" \
    --change "ENV GOMODCACHE=/mnt/modules" --change "ENV GOCACHE=/mnt/builds" "$cache/base.tar" "$go_image"
  rm "$cache/base.tar" "$cache/npmrc"
fi

mkdir -p "$(npm config get cache)"
earlier_image=$(podman images --quiet localhost/gtwy-gate-ci:latest)
buildah bud --quiet --runtime runc --pull-never --network host --ulimit nofile=1024:1024 --ulimit nproc=4096:4096 \
  --build-arg "GO_IMAGE=$go_image" --build-arg "NODE_IMAGE=$node_image" \
  --volume "$(go env GOROOT):/mnt/go:ro" --volume "$(go env GOMODCACHE):/mnt/modules" --volume "$(go env GOCACHE):/mnt/builds" \
  --volume "$(npm config get cache):/mnt/npm" --volume /etc/ssl/certs/ca-certificates.crt:/mnt/ca.crt:ro \
  --tag localhost/gtwy-gate-ci .
[[ -z $earlier_image ]] || podman rmi --force "$earlier_image" >/dev/null
