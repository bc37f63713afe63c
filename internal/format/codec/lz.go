package codec

// repeat appends to dst[:at] the n bytes that start distance back. They may
// overlap what is being written, which repeats a pattern.
func repeat(dst []byte, at, distance, n int) error {
	switch {
	case distance > at:
		return errCorrupt
	case n > len(dst)-at:
		return errLong
	}
	for from, end := at-distance, at+n; at < end; {
		at += copy(dst[at:end], dst[from:at])
	}
	return nil
}

// literal copies the first n bytes of src to dst.
func literal(dst, src []byte, n int) error {
	switch {
	case n > len(src):
		return errShort
	case n > len(dst):
		return errLong
	}
	copy(dst, src[:n])
	return nil
}

// PackBits decodes TIFF's run-length code.
func PackBits(dst, src []byte) (int, error) {
	at := 0
	for len(src) > 0 && at < len(dst) {
		control := int(int8(src[0]))
		given, repeated := control+1, 0
		switch {
		case control == -128:
			given = 0
		case control < 0:
			given, repeated = 1, -control
		}
		if err := literal(dst[at:], src[1:], given); err != nil {
			return 0, err
		}
		if repeated > 0 {
			if err := repeat(dst, at+1, 1, repeated); err != nil {
				return 0, err
			}
		}
		src, at = src[1+given:], at+given+repeated
	}
	return at, nil
}

// LZF decodes the LZF format, which h5py brings.
func LZF(dst, src []byte) (int, error) { return fastLZ(dst, src, false) }

func bloscLZ(dst, src []byte) (int, error) { return fastLZ(dst, src, true) }

// fastLZ decodes LZF or, if extended, BloscLZ, which adds longer and farther
// matches. A control byte below 32 starts literals. Any other holds three bits
// of a match's length and the high five of its distance.
func fastLZ(dst, src []byte, extended bool) (int, error) {
	at, in := 0, 0
	next := func() int { // reading past the end shows in `in`
		if in++; in > len(src) {
			return 0
		}
		return int(src[in-1])
	}
	for in < len(src) {
		control := next()
		if extended && in == 1 {
			control &= 31 // the high bits mark the format's level
		}
		if control < 32 {
			if err := literal(dst[at:], src[in:], control+1); err != nil {
				return 0, err
			}
			at, in = at+control+1, in+control+1
			continue
		}
		n := control>>5 + 2
		for more := n == 9; more; {
			extra := next()
			n, more = n+extra, extended && extra == 255
		}
		distance := control&31<<8 + next()
		if extended && distance == 8191 {
			distance += next() << 8
			distance += next()
		}
		if in > len(src) {
			return 0, errShort
		}
		if err := repeat(dst, at, distance+1, n); err != nil {
			return 0, err
		}
		at += n
	}
	return at, nil
}
