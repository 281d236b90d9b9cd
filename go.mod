module dryrack.example/dryrack

go 1.26.0

require (
	github.com/klauspost/compress v1.20.5
	golang.org/x/text v0.44.0
)
