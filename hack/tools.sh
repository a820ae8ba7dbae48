#!/usr/bin/env bash
# Installs development tools into the user's cache, where every clone finds them, and links them into .tools/bin.
#
#   hack/tools.sh TOOL...    TOOL is one of the cases at the end of this file
#
# Prebuilt programs come from conda-forge where micromamba is installed; elsewhere Go fetches or builds them.
set -euo pipefail

GOLANGCI_LINT=2.12.2
CONTROLLER_GEN=0.23.0
CRD_REF_DOCS=0.3.0
GOVULNCHECK=1.11.0
SETUP_ENVTEST=0.25.3
KUBERNETES=1.34.3
ETCD=3.4.16
HELM=4.2.0
PROMETHEUS=2.34
PROMETHEUS_MODULE=0.316.0
RABBITMQ=4.2.5

ROOT=$(cd "$(dirname "$0")/.." && pwd)
BIN=$ROOT/.tools/bin
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/chainindexer/tools
export PATH=$BIN:$PATH

say() { echo "tools: $*" >&2; }
die() { say "$*"; exit 1; }
has() { command -v "$1" >/dev/null; }

# Each installer fills $prefix/bin.
from_conda() { micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null; }
from_go() { GOBIN=$prefix/bin go install "$1"; }

# from_deb PROGRAM PATTERN: unpacks the packages whose names match, since installing them would start a service.
from_deb() (
  mkdir -p "$prefix/bin" && cd "$prefix"
  as_root apt-get -qq update
  apt-cache search --names-only "$2" | cut -d ' ' -f 1 | xargs apt-get -qq -o APT::Sandbox::User="$(id -un)" download
  for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
  mv "unpacked/usr/bin/$1" bin
  rm -r unpacked ./*.deb
)

install_controller_gen() { from_go "sigs.k8s.io/controller-tools/cmd/controller-gen@v$CONTROLLER_GEN"; }
install_crd_ref_docs() { from_go "github.com/elastic/crd-ref-docs@v$CRD_REF_DOCS"; }
install_govulncheck() { from_go "golang.org/x/vuln/cmd/govulncheck@v$GOVULNCHECK"; }

install_golangci_lint() {
  if has micromamba; then
    from_conda "golangci-lint=$GOLANGCI_LINT"
  else
    from_go "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$GOLANGCI_LINT"
  fi
}

install_helm() {
  if has micromamba; then
    from_conda "kubernetes-helm=$HELM"
  else
    from_go "helm.sh/helm/v4/cmd/helm@v$HELM"
  fi
}

install_envtest() {
  if has micromamba; then
    from_conda "kubernetes-server=$KUBERNETES" "kubernetes-client=$KUBERNETES" "etcd=$ETCD"
  else
    local assets
    from_go "sigs.k8s.io/controller-runtime/tools/setup-envtest@v$SETUP_ENVTEST"
    assets=$("$prefix/bin/setup-envtest" use --print path "${KUBERNETES%.*}.x")
    cp "$assets"/* "$prefix/bin"
  fi
}

# go install refuses Prometheus's module, so it is built as a dependency of an empty one.
from_prometheus_source() (
  mkdir -p "$prefix" && cd "$prefix"
  go mod init build
  go get -tool "github.com/prometheus/prometheus/cmd/$1@v$PROMETHEUS_MODULE"
  go build -tags remove_all_sd,enable_kubernetes_sd -o bin/ tool
)

# Debian's Prometheus cannot discover pods.
install_prometheus() {
  if has micromamba; then
    from_conda "prometheus=$PROMETHEUS"
  else
    from_prometheus_source prometheus
  fi
}

# conda-forge's has no promtool. Debian 12 keeps it in the server's package, and later releases in its own.
install_promtool() {
  if has apt-get; then
    from_deb promtool '^(promtool|prometheus)$'
  else
    from_prometheus_source promtool
  fi
}

install_otelcol() { nice go build -C "$ROOT/hack/otelcol" -o "$prefix/bin/otelcol"; }

# The server's script looks for Erlang on PATH.
install_conda_rabbitmq() {
  from_conda "rabbitmq-server=$RABBITMQ"
  rm "$prefix/bin/rabbitmq-server"
  printf '#!/usr/bin/env bash\nPATH=%q:$PATH exec %q "$@"\n' "$prefix/bin" "$prefix/lib/rabbitmq/sbin/rabbitmq-server" >"$prefix/bin/rabbitmq-server"
  chmod +x "$prefix/bin/rabbitmq-server"
}

install_conda_postgres() { from_conda 'postgresql>=15'; }

# provide NAME INSTALLER PROGRAM...: runs INSTALLER unless the cache holds NAME, then links the programs.
provide() {
  local prefix=$CACHE/$1 program
  if [[ ! -e $prefix/.installed ]]; then
    say "installing $1"
    rm -rf "$prefix"
    "$2"
    touch "$prefix/.installed"
  fi
  for program in "${@:3}"; do
    [[ $BIN/$program -ef $prefix/bin/$program ]] || ln -sf "$prefix/bin/$program" "$BIN/$program"
  done
}

# The system's package comes first for root: the server runs as nobody, who cannot reach root's cache.
provide_postgres() {
  if has_postgres; then
    return
  elif ((EUID != 0)) && has micromamba; then
    provide postgresql install_conda_postgres postgres initdb psql
  elif ((EUID != 0)) && has brew; then
    brew install postgresql@18
  elif has apt-get; then
    apt_install postgresql
  fi
  go run -C "$ROOT" ./hack/findpg >/dev/null
}

# from_system PACKAGE PROGRAM [OTHER_NAME...]: links the first of the names on PATH, installing Debian's if there is none.
from_system() {
  local PATH=${PATH//"$BIN:"/}:/usr/sbin found
  found=$(command -v "${@:2}") || ! has apt-get || apt_install "$1"
  found=$(command -v "${@:2}") || die "install $1, and put $2 on PATH"
  [[ $BIN/$2 -ef ${found%%$'\n'*} ]] || ln -sf "${found%%$'\n'*}" "$BIN/$2"
}

# Debian's script on PATH changes user and reads the system's settings; the one behind it does not.
provide_rabbitmq() {
  if has micromamba; then
    provide "rabbitmq-$RABBITMQ" install_conda_rabbitmq rabbitmq-server epmd
  else
    PATH=/usr/lib/rabbitmq/bin:$PATH from_system rabbitmq-server rabbitmq-server
    from_system erlang-base epmd
  fi
}

apt_install() {
  say "installing $1 with apt-get"
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends "$1"
}

has_postgres() { go run -C "$ROOT" ./hack/findpg &>/dev/null; }
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

(($#)) || die "name a tool: golangci-lint, controller-gen, crd-ref-docs, govulncheck, envtest, helm, postgres, pgbouncer, rabbitmq, chromium, npm, prometheus, promtool or otelcol"
mkdir -p "$BIN" "$CACHE"
for tool; do
  case $tool in
    golangci-lint) provide "golangci-lint-$GOLANGCI_LINT" install_golangci_lint golangci-lint ;;
    controller-gen) provide "controller-gen-$CONTROLLER_GEN" install_controller_gen controller-gen ;;
    crd-ref-docs) provide "crd-ref-docs-$CRD_REF_DOCS" install_crd_ref_docs crd-ref-docs ;;
    govulncheck) provide "govulncheck-$GOVULNCHECK" install_govulncheck govulncheck ;;
    envtest) provide "envtest-$KUBERNETES-$ETCD" install_envtest kube-apiserver etcd kubectl ;;
    helm) provide "helm-$HELM" install_helm helm ;;
    postgres) provide_postgres ;;
    pgbouncer) from_system pgbouncer pgbouncer ;;
    rabbitmq) provide_rabbitmq ;;
    chromium) from_system chromium chromium chromium-browser google-chrome google-chrome-stable ;;
    npm) has npm || from_system npm npm ;;
    prometheus) provide "prometheus-$PROMETHEUS" install_prometheus prometheus ;;
    promtool) provide promtool install_promtool promtool ;;
    otelcol) provide "otelcol-$(cat "$ROOT"/hack/otelcol/* | cksum | cut -d ' ' -f 1)" install_otelcol otelcol ;;
    *) die "unknown tool: $tool" ;;
  esac
done
