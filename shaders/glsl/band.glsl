// Where a backprojection kernel's results go: a band of rows of a batch of
// slices, which is cut into tiles. Pixels count from the corner of a group's tile.

layout(local_size_x = 16, local_size_y = 16) in;

layout(std430, binding = 0) buffer Totals { float totals[]; };           // (slice, row, column)
layout(std430, binding = 1) readonly buffer Tiles { ivec2 corners[]; };  // of those not wholly masked
layout(std430, binding = 2) readonly buffer Inside { ivec2 inside[]; };  // unmasked columns, by row

uniform ivec2 bandCorner, bandSize; // in the whole slice
uniform int firstTile;

#define THREAD int(gl_LocalInvocationIndex)
#define TILE_NUMBER (firstTile + int(gl_WorkGroupID.x))

bool isInside(ivec2 pixel) {
    ivec2 at = corners[TILE_NUMBER] + pixel - bandCorner;
    return all(lessThan(at, bandSize)) && at.x >= inside[at.y].x && at.x < inside[at.y].y;
}

int totalAt(ivec2 pixel, int slice) {
    ivec2 at = corners[TILE_NUMBER] + pixel - bandCorner;
    return (slice * bandSize.y + at.y) * bandSize.x + at.x;
}
