// The kernel that interpolates in the integer units.

#include "tile.glsl"
#include "by_alu.glsl"

void main() {
    cacheRays();
    sumByALU();
}
