// Package dryrack is a discrete-event simulator of a GPU cluster and its schedulers.
// Write a policy against package sim, and run scenarios with package experiments.
package dryrack
