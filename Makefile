SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
TOOLS := $(CURDIR)/.tools/bin
TAGS := e2e,bench,install
export PATH := $(TOOLS):$(PATH)

.PHONY: help build demo demo-signals test fuzz lint vulncheck generate check-generated image dist test-install e2e-tools e2e soak bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/chainindexer
	go build -ldflags '-X main.version=$(VERSION)' -o bin/chainindexer ./cmd/chainindexer

demo: build ## Index a local devnet into a local PostgreSQL, until Ctrl-C
	@hack/tools.sh postgres
	go build -o bin/demo ./hack/demo
	@exec bin/demo

demo-signals: build ## Trade on real DEX contracts on a devnet, and archive its pools' hours, until Ctrl-C
	@hack/tools.sh postgres npm
	go build -o bin/demo ./hack/demo
	@exec bin/demo --signals

test: ## Run the tests with -race, on PostgreSQL, go-ethereum and envtest
	@hack/tools.sh postgres envtest helm promtool rabbitmq chromium npm
	go build -race -ldflags -w -o bin/chainindexer-race ./cmd/chainindexer
	@# The binary has the race detector. The nodes and brokers around it run in the tests' own processes, and need none.
	TEST_BINARY='$(CURDIR)/bin/chainindexer-race' KUBEBUILDER_ASSETS='$(TOOLS)' go test -vet off -count 1 -timeout 20m ./test/... ./hack/...
	KUBEBUILDER_ASSETS='$(TOOLS)' go test -race -vet off -count 1 $$(go list ./... | grep -Ev '/(test|hack)/')

fuzz: ## Run each fuzz target for FUZZTIME, by default 15s; FUZZ picks some by name
	@hack/tools.sh postgres
	hack/fuzz.sh

lint: ## Run golangci-lint and go vet, on the tests too, and lint the page
	@hack/tools.sh golangci-lint npm
	@# Cached findings carry absolute paths, so a cache shared with another checkout reports lines that nolint covers.
	GOLANGCI_LINT_CACHE='$(CURDIR)/.tools/lint-cache' '$(TOOLS)/golangci-lint' run --allow-parallel-runners --build-tags $(TAGS) ./...
	go vet -tags $(TAGS) ./...
	hack/lint-page.sh

vulncheck: ## Look the dependencies up in Go's database of vulnerabilities
	@hack/tools.sh govulncheck
	'$(TOOLS)/govulncheck' ./cmd/...

generate: ## Write the deep copies, the CRD, the RBAC role, config/install.yaml, docs/reference.md and what go generate makes
	@hack/tools.sh controller-gen crd-ref-docs helm
	'$(TOOLS)/controller-gen' object crd paths=./api/... output:crd:dir=config/crd/bases
	'$(TOOLS)/controller-gen' rbac:roleName=manager-role paths=./controllers/... output:rbac:dir=config/rbac
	'$(TOOLS)/crd-ref-docs' --log-level warn --source-path api --config hack/reference/config.yaml \
		--renderer markdown --templates-dir hack/reference/templates --output-path docs/reference.md
	go generate ./...
	hack/install-yaml.sh >config/install.yaml

check-generated: ## Fail if make generate changes a file
	@checksums() { git ls-files -z --cached --others --exclude-standard | xargs -0 cksum | sort -k 3; }; \
	before=$$(checksums); \
	$(MAKE) --no-print-directory generate || exit; \
	diff <(echo "$$before") <(checksums) || { echo 'These files were out of date: commit what make generate wrote.' >&2; exit 1; }

image: ## Write the container image to dist/image.tar, without Docker
	go run ./hack/image

dist: ## Write a release to dist/release; hack/dist.sh explains VERSION, IMAGE and PLATFORMS
	@hack/tools.sh helm
	hack/dist.sh

test-install: ## After make dist: install from it and from a clone, and index a devnet with each
	@hack/tools.sh postgres
	go test -tags install -count 1 -timeout 20m -v ./test/install

e2e-tools: ## Install what the end-to-end tests run
	@hack/tools.sh postgres envtest helm pgbouncer prometheus otelcol

e2e: e2e-tools ## Run the end-to-end tests on the cluster that KUBECONFIG names
	go test -tags e2e -count 1 -timeout 20m -v ./test/e2e

soak: e2e-tools ## Run three chains under random faults for SOAK_TIME, by default 30m; as root, on the cluster's node
	SOAK_TIME=$${SOAK_TIME:-30m} go test -tags e2e -count 1 -timeout 0 -v -run TestSoak ./test/e2e

bench: ## Run the benchmarks
	@hack/tools.sh postgres npm rabbitmq
	go test -tags bench -run '^$$' -bench . -benchtime 1x -timeout 60m ./test/bench
