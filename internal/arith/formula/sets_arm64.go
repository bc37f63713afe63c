//go:build !purego

package formula

var accelerated = map[string]*Set{
	"neon": {Add: addNEON, Sub: subNEON, Mul: mulNEON, Min: minNEON, Max: maxNEON, Root: rootNEON},
}
