//go:build purego

package isa

// host has nothing in a build without the assembly.
var host Features
