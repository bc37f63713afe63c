// Turns lines into attenuation, and notes their invalid samples.
// Twins: screenGo and logarithmGo in internal/arith/vector/normalise.go.

#include "invalid.glsl"

struct Mix {
    int before, after; // planes
    float blend;
};

layout(std430, binding = 0) buffer Lines { uint lines[]; };
layout(std430, binding = 2) readonly buffer Planes { float planes[]; }; // the dark, then the beams
layout(std430, binding = 3) readonly buffer Mixes { Mix mixes[]; };     // by view

uniform bool intensity;
uniform int rows, firstRow; // of the planes, and where this batch starts among them

// splitLog returns log(m) and e for the number m * 2^e with the given bits.
float splitLog(uint bits, out int exponent) {
    const float polynomial[] = LOG_POLYNOMIAL;
    exponent = int(bits - SQRT_HALF_BITS) >> 23;
    precise float t = uintBitsToFloat(bits - (uint(exponent) << 23)) - 1.0;
    precise float sum = polynomial[0];
    for (int i = 1; i < polynomial.length(); i++) sum = sum * t + polynomial[i];
    precise float result = (sum * t) * t + t;
    return result;
}

float plane(int index) { return planes[(index * rows + firstRow + SLICE) * columns + COLUMN]; }

bool logarithm(inout uint bits) {
    Mix flats = mixes[firstView + VIEW];
    float before = plane(flats.before);
    precise float beamValue = before + flats.blend * (plane(flats.after) - before);
    precise float seenValue = uintBitsToFloat(bits) - plane(0);
    uint beam = floatBitsToUint(beamValue), seen = floatBitsToUint(seenValue);
    if (beam - TINY_BITS >= HUGE_BITS - TINY_BITS || seen - TINY_BITS >= HUGE_BITS - TINY_BITS) return false;

    int beamExponent, seenExponent;
    float beamLog = splitLog(beam, beamExponent), seenLog = splitLog(seen, seenExponent);
    precise float attenuation = float(beamExponent - seenExponent) * LN2 + (beamLog - seenLog);
    bits = floatBitsToUint(attenuation);
    return true;
}

bool screen(inout uint bits) {
    uint magnitude = bits & 0x7fffffffu;
    if (magnitude < TINY_BITS) bits = 0u;
    return magnitude < HUGE_BITS;
}

void main() {
    if (COLUMN >= columns) return;
    int line = lineAt(SLICE, VIEW);
    uint bits = lines[line * columns + COLUMN];
    if (intensity ? logarithm(bits) : screen(bits)) {
        lines[line * columns + COLUMN] = bits;
    } else {
        atomicAdd(invalid[countAt(line)], 1u);
        atomicOr(invalid[maskAt(line) + COLUMN / 32], 1u << (COLUMN % 32));
    }
}
