// Command dryrack simulates a GPU cluster and its schedulers.
package main

import (
	"os"

	"dryrack.example/dryrack/cmd/cli"
)

func main() { os.Exit(cli.Main()) }
