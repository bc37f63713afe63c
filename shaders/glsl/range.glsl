// For shaders that give each thread one number of a range.

layout(local_size_x = THREADS) in;

uniform ivec2 range;

#define NUMBER (range.x + int(gl_GlobalInvocationID.x))
