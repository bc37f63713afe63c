// The boxes of the hierarchical method: those of the level before, and from firstBox on this level's.
// A row of work groups takes one box.

struct Box {
    ivec2 corner, extent; // of its window, in columns and rows
    int first[3], end[3]; // its voxels: column, row, slice
    int start;            // of its merged views, which are in (view, column, row) order
    int parent;
};

layout(std430, binding = 0) readonly buffer Boxes { Box boxes[]; };

uniform int firstBox;

#define BOX_NUMBER int(gl_WorkGroupID.y)
