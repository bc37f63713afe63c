//go:build cgo

package glctx

/*
// A laptop with two GPUs gives OpenGL the integrated one, unless the program exports these.
__declspec(dllexport) unsigned long NvOptimusEnablement = 1;
__declspec(dllexport) int AmdPowerXpressRequestHighPerformance = 1;
*/
import "C"
