GO ?= go
PREFIX ?= /usr/local
VERSION ?= $(shell git describe --always --dirty 2>/dev/null)

.PHONY: build install test lint bench clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-X dryrack.example/dryrack/experiments.version=$(VERSION)' -o bin/dryrack ./cmd/dryrack

install: build
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	cp bin/dryrack '$(DESTDIR)$(PREFIX)/bin/dryrack'

test:
	$(GO) test ./...

lint:
	"$$(.ci/golangci-lint-path)" run ./...
	$(GO) vet ./...

bench: build
	$(GO) run ./bench $(BENCH)
	$(GO) test ./bench -run NONE -bench '$(or $(BENCH),.)' -benchtime 7x

clean:
	rm -rf bin
