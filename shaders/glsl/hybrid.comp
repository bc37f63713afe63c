// The kernel that keeps both kinds of unit busy: SHARE of every 16 groups,
// evenly spread, use the texture unit, and the others the integer units.

#include "tile.glsl"
#include "by_texture.glsl"
#include "by_alu.glsl"

void main() {
    cacheRays();
    if ((TILE_NUMBER + int(gl_WorkGroupID.y)) * SHARE % 16 < SHARE) sumByTexture();
    else sumByALU();
}
