#!/usr/bin/env bash
# Writes a release to dist/release: binaries, images, the chart, install.yaml, the CRD and their checksums.
#
#   VERSION    such as v1.2.3; by default it follows from the last tag and the commit
#   IMAGE      the image's repository, which the chart and install.yaml name
#   PLATFORMS  such as "linux/amd64 darwin/arm64"; each Linux one gets an image
set -euo pipefail
cd "$(dirname "$0")/.."

VERSION=${VERSION:-$(git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo "v0.0.0-g$(git describe --always --exclude '*' --dirty)")}
IMAGE=${IMAGE:-localhost/chainindexer}
PLATFORMS=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}

die() { echo "dist: $*" >&2; exit 1; }
# A chart's version must be semantic, and an image's tag cannot hold a plus.
[[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || die "VERSION is $VERSION, but must be like v1.2.3 or v1.2.3-rc.1"
[[ $IMAGE =~ ^[a-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)+$ ]] || die "IMAGE is $IMAGE, but must be HOST/PATH in lower case, without a tag"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/release
mkdir "$out"

cp LICENSE "$work"
for platform in $PLATFORMS; do
  os=${platform%/*} arch=${platform#*/}
  name=$out/chainindexer_${VERSION}_${os}_$arch
  echo "dist: building $VERSION for $platform"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o "$work/chainindexer" ./cmd/chainindexer
  # Unpacked by root, the files would otherwise belong to whoever has the builder's id.
  tar -czf "$name.tar.gz" --owner 0 --group 0 -C "$work" chainindexer LICENSE
  if [[ $os == linux ]]; then
    go run ./hack/image --binary "$work/chainindexer" --arch "$arch" --tag "$IMAGE:$VERSION" --output "$name.image.tar" >/dev/null
  fi
done

cp -RL charts/chainindexer "$work/chart"
sed -e "s|^  repository: localhost/chainindexer$|  repository: $IMAGE|" -e "s|^  tag: dev$|  tag: $VERSION|" \
  charts/chainindexer/values.yaml >"$work/chart/values.yaml"
.tools/bin/helm package "$work/chart" --version "${VERSION#v}" --app-version "$VERSION" --destination "$out" >/dev/null
hack/install-yaml.sh "$out/chainindexer-${VERSION#v}.tgz" >"$out/install.yaml"
grep -qF "image: \"$IMAGE:$VERSION\"" "$out/install.yaml" || die "the chart's values.yaml no longer has the image's lines that this script replaces"
cp config/crd/bases/*.yaml "$out/crd.yaml"

(cd "$out" && shasum -a 256 -- *) >"$work/checksums.txt"
mv "$work/checksums.txt" "$out"
mkdir -p dist
rm -rf dist/release
mv "$out" dist/release
ls dist/release
