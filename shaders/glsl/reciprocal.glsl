// Twin: Reciprocal in internal/arith/vector/cone.go.
float reciprocal(float x) {
    precise float r = uintBitsToFloat(RECIPROCAL_BITS - floatBitsToUint(x));
    for (int i = 0; i < 3; i++) r = r * (2.0 - x * r);
    return r;
}
