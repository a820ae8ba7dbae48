# Publishes a tag such as v1.2.3. CONTRIBUTING.md names the variable and the secrets that it needs.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  VERSION: ${{ github.ref_name }}
  IMAGE: ${{ vars.IMAGE_REPOSITORY }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version: "1.26", check-latest: true}
      - run: make vulncheck
      - run: .ci/run

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - run: ': "${IMAGE:?set the repository variable IMAGE_REPOSITORY}"'
      - uses: actions/checkout@v5
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: actions/setup-go@v6
        with: {go-version: "1.26", check-latest: true}
      - run: make dist
      - name: Install it, and run it as root and as nobody
        run: |
          hack/tools.sh postgres
          go test -tags install -count 1 -timeout 20m -exec 'sudo --preserve-env env "PATH='"$PATH"'"' ./test/install
      - uses: actions/upload-artifact@v4
        with: {name: release, path: dist/release, if-no-files-found: error}

  publish:
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: release}
      - run: sha256sum --check checksums.txt
      - name: Push the image
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${IMAGE%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          for arch in amd64 arm64; do
            docker load --input "chainindexer_${VERSION}_linux_$arch.image.tar"
            docker tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-$arch"
            docker push "$IMAGE:$VERSION-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-amd64" "$IMAGE:$VERSION-arm64"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$VERSION" --verify-tag --generate-notes --prerelease="$PRERELEASE" ./*
