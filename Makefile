GO        ?= go
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
FUZZTIME  ?= 20s
# The oldest on conda-forge that the chart allows.
KUBERNETES ?= 1.29.4

.DEFAULT_GOAL := help
.PHONY: help build test-quick test test-unraced test-raced test-differential test-faults test-operators test-kubernetes fuzz demo bench sandbox generate verify lint dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/cascade
	$(GO) build -ldflags '-X main.version=$(VERSION)' -o bin/cascade ./cmd/cascade

test-quick: ## Run the tests that start no server, from the cache where nothing has changed
	$(GO) test -short -vet=off ./...

# The race detector leaves out the packages that only drive the binary, that start no goroutine, or (restore) whose
# goroutines the servers run. It leaves out SQLite's translated C too. make lint runs go vet.
UNRACED = ./cmd/cascade/e2e/... ./api/console ./deploy/... ./cmd/dev/... ./docs ./cmd/cascade/internal/cli/... \
	$(addprefix ./service/,apps audit authz cluster/helm cluster/reduce configfile deletion keys ledger lifecycle manifest ocsf plan/... policy restore)
RACE    = -race $(foreach package,sqlite/lib libc/... memory,'-gcflags=modernc.org/$(package)=-race=false -dwarf=false')
GOTEST  = $(GO) test -vet=off -count=1 -timeout 40m $(TESTFLAGS)

test: export GOGC ?= 300
test: ## Run every test
	cd api/console && npm test
	$(GO) run ./cmd/dev/sandbox -prepare
	$(GO) build -ldflags=-w -o bin/cascade ./cmd/cascade
	CGO_ENABLED=1 $(GO) build $(RACE) -ldflags=-w -o bin/cascade-race ./cmd/cascade
	CASCADE_TEST_RACE_BINARY=$${CASCADE_TEST_BINARY:-$(CURDIR)/bin/cascade-race} CASCADE_TEST_BINARY=$${CASCADE_TEST_BINARY:-$(CURDIR)/bin/cascade} \
		$(GO) run ./cmd/dev/sandbox $(MAKE) --jobs=2 --keep-going test-unraced test-raced
	@for commit in 5acb11f 99f06a0 bc23f7f; do \
		git cat-file -e "$$commit^{commit}" 2>/dev/null || echo "SKIPPED: the test of upgrades from $$commit, which needs the git history." >&2; \
	done

test-unraced:
	$(GOTEST) -p 3 $(UNRACED)

test-raced:
	CGO_ENABLED=1 $(GOTEST) -p 1 $(RACE) $(filter-out $(shell $(GO) list $(UNRACED)),$(shell $(GO) list ./...))

test-differential: ## Compare plans with the real garbage collector on 10,000 random graphs
	CASCADE_TEST_GRAPHS=10000 $(GO) test -count=1 -timeout 0 -v -run RealCollector ./service/plan
	CASCADE_TEST_GRAPHS=1000 $(GO) test -count=1 -timeout 0 -v -run RandomGraphs ./cmd/cascade/e2e/disruptive

test-faults: ## Run deletions through 200 injected faults
	CASCADE_TEST_FAULTS=200 $(GO) test -count=1 -timeout 0 -v -run SurviveFaults ./cmd/cascade/e2e/disruptive

test-operators: ## Compare plans with the real Flux on 200 random set-ups
	CASCADE_TEST_FLUX=200 $(GO) test -count=1 -timeout 0 -v -run RandomFlux ./cmd/cascade/e2e/operators

test-kubernetes: ## Run the main suite on the version KUBERNETES
	CASCADE_SANDBOX_KUBERNETES=$(KUBERNETES) $(GOTEST) -p 1 ./cmd/cascade/e2e ./cmd/cascade/e2e/plans ./cmd/cascade/e2e/restores ./service/cluster/...

fuzz: ## Run each fuzz target for FUZZTIME
	@set -e; grep -rHo --include='*_test.go' '^func Fuzz[[:alnum:]_]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		$(GO) test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x "$$(dirname "$$file")"; \
	done

demo: ## Undo a kubectl deletion, then preview, delete and audit an app, on a throwaway cluster
	@$(GO) run ./cmd/dev/demo

bench: ## Measure previews and deletions beside kubectl
	@$(GO) run ./cmd/dev/bench

sandbox: ## Run a throwaway control plane and Postgres until Ctrl-C
	@$(GO) run ./cmd/dev/sandbox

generate: ## Write the generated files again
	$(GO) generate ./...

# It compares before with after, so uncommitted work does not fail it.
verify: ## Fail if go.mod or a generated file is out of date
	$(GO) mod tidy -diff
	@set -e; state() { git ls-files -z --cached --others --exclude-standard | xargs -0 cksum 2>&1 | cksum; }; \
	before=$$(state); $(GO) generate ./...; \
	test "$$before" = "$$(state)" || { echo 'Generated files were out of date; commit the new ones.' >&2; exit 1; }

lint: ## Run go vet and golangci-lint, and tsc and Biome on the console
	$(GO) vet ./...
	golangci-lint run ./...
	@# The linter cannot type-check this module's newer Go. vet has the sandbox's build flags, to share what it compiles.
	cd deploy/sandbox/controllers && export GOTOOLCHAIN=auto CGO_ENABLED=0 && golangci-lint run --fast-only ./... && \
		$(GO) vet '-gcflags=all=-N -l -dwarf=false' -gcflags=std=-dwarf=false ./...
	cd api/console && npm ci --no-audit --no-fund && npm run --silent check

dist: ## Build an archive in dist/ for each of PLATFORMS, with checksums
	@rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=cascade_$(VERSION)_$${os}_$$arch; \
		echo "dist/$$name.tar.gz"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch \
			$(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o "dist/$$name/" ./cmd/cascade; \
		cp README.md LICENSE "dist/$$name/"; \
		tar -C dist -czf "dist/$$name.tar.gz" "$$name"; \
		rm -r "dist/$$name"; \
	done
	@cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS
