// The kernel that interpolates in the texture unit.

#include "tile.glsl"
#include "by_texture.glsl"

void main() {
    cacheRays();
    sumByTexture();
}
