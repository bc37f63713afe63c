package units

// Water is its attenuation, which Hounsfield units count from.
type Water float32

// Hounsfield converts an attenuation.
func (w Water) Hounsfield(attenuation float32) float32 {
	return float32(1000*(attenuation/float32(w))) - 1000
}

// Attenuation is the inverse of Hounsfield.
func (w Water) Attenuation(hounsfield float32) float32 {
	return (hounsfield + 1000) / 1000 * float32(w)
}
