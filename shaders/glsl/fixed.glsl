// Positions of 64 bits, which have their low word in x.

// addProduct adds a*b to a position.
uvec2 addProduct(uvec2 sum, int a, int b) {
    int high, low;
    uint carry;
    imulExtended(a, b, high, low);
    sum.x = uaddCarry(sum.x, uint(low), carry);
    sum.y += uint(high) + carry;
    return sum;
}

// wholePart drops that many fraction bits of a position, which must leave 32.
int wholePart(uvec2 position, int bits) { return int(position.y << (32 - bits) | position.x >> bits); }
