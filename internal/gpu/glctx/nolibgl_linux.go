//go:build cgo

package glctx

/*
// go-gl refers to this function of libGL, though we never let it call it. With a
// definition here, the linker drops libGL and the program starts without it.
__attribute__((visibility("hidden"))) void *glXGetProcAddress(const unsigned char *name) { return 0; }
*/
import "C"
