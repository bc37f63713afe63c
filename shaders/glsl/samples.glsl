// The layouts of quantised samples, which have MARGIN zeros on either side.
//
// For the ALU a word holds a sample and the next one, and Words holds those of
// LANES slices. They are in (slices, view, column) order.
//
// For the texture unit a texel holds 256 times the samples of TEXEL slices, and
// each view is a row of a layer. Rows that are wider than the texture are cut
// into windows that overlap by half, each in a layer of its own.

#if LANES == 4
#define Words ivec4
#define UnsignedWords uvec4
#elif LANES == 2
#define Words ivec2
#define UnsignedWords uvec2
#else
#define Words int
#define UnsignedWords uint
#endif

uniform int stored;      // columns, with the margins
uniform int firstStored; // the detector column of the first one
uniform int windows;
uniform int windowShift; // a window starts every 2^windowShift columns

int wordsAt(int slice, int view, int column) { return (slice / LANES * pitch + view) * stored + column; }
int layerAt(int slice, int window) { return slice / TEXEL * windows + window; }

#if LANES == 1
#define LANE(words, lane) words
#else
#define LANE(words, lane) words[lane]
#endif
