GO ?= go
PREFIX ?= /usr/local
VERSION ?= $(or $(shell git describe --always --long --abbrev=12 --dirty 2>/dev/null),unknown)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build share install dist test race lint bench clean

build:
	CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-X dryrack.example/dryrack/internal/version.commit=$(VERSION)' -o bin/dryrack ./cmd/dryrack

# The manual page and the completions, where man and the shells look for them below a prefix.
share: build
	mkdir -p bin/share/man/man1 bin/share/bash-completion/completions bin/share/zsh/site-functions bin/share/fish/vendor_completions.d bin/share/powershell
	bin/dryrack manual > bin/share/man/man1/dryrack.1
	bin/dryrack completion bash > bin/share/bash-completion/completions/dryrack
	bin/dryrack completion zsh > bin/share/zsh/site-functions/_dryrack
	bin/dryrack completion fish > bin/share/fish/vendor_completions.d/dryrack.fish
	bin/dryrack completion powershell > bin/share/powershell/dryrack.ps1

install: share
	mkdir -p '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/share'
	install -m 755 bin/dryrack '$(DESTDIR)$(PREFIX)/bin/dryrack'
	cp -R bin/share/. '$(DESTDIR)$(PREFIX)/share'

dist: share
	$(GO) run ./release '$(VERSION)' dist bin/share $(TARGETS)

test:
	$(GO) test ./...

race:
	$(GO) test -race -timeout 1h ./...

lint:
	"$$(.ci/golangci-lint-path)" run ./...
	$(GO) vet ./...

# Both kinds run, even if the first misses a target.
bench: build
	$(GO) run ./bench $(BENCH); whole=$$?; $(GO) test ./bench -run NONE -bench '$(or $(BENCH),.)' -benchtime 5x -timeout 1h && exit $$whole

clean:
	rm -rf bin dist
