// Package dryrack is a discrete-event simulator of a GPU cluster and its schedulers.
// Write a policy against package sim, add it to the command with package cli, and run scenarios with package experiments.
package dryrack
