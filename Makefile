# docs/development.md describes these targets and their variables.
SHELL := bash

PACKAGES ?= ./...
TESTFLAGS ?=
FUZZTIME ?= 10s
SUITES ?=
SCALE ?= 1
RUNS ?= 3

.PHONY: build test differential lint fuzz bench

build:
	CGO_ENABLED=0 go build -trimpath -o bin/rowfold ./cmd/rowfold

test:
	scripts/with-servers go test -count=1 -timeout 15m $(TESTFLAGS) $(PACKAGES)

differential:
	scripts/with-servers go test -count=1 -timeout 15m -tags differential -run 'Differential|Hive' ./internal/sqoop $(TESTFLAGS)

lint:
	scripts/lint $(PACKAGES)

fuzz:
	scripts/fuzz $(FUZZTIME) $(PACKAGES)

bench: build
	@python3 -m bench --scale $(SCALE) --runs $(RUNS) $(SUITES)
