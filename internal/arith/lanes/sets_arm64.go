//go:build !purego

package lanes

func accelerated() []*Set {
	return []*Set{{"neon", exchangeKeysNEON, exchangeValuesNEON, divideNEON, transmitNEON, clampNEON, addScaledNEON}}
}
