// Package gllayer stands between tomogl and the GL driver in tests, and makes a software
// renderer as unforgiving as hardware. It sees only GL calls, so it covers any shader
// and any dispatch without being told of them.
//
// It follows what each command reads and writes, and reports a missing memory barrier or
// fence, which llvmpipe would never punish. It can also run every shader in a hostile form,
// change a shader's source, and replace a call. It works on Linux, with cgo.
package gllayer
