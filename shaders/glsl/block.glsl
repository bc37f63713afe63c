// What every stage knows of the block of views that it works on. A line is one
// view of one slice (of one detector row, for a cone beam), and
// lines are numbered in (slice, view) order.
//
// Float arithmetic that reaches the output is precise, and only adds, subtracts
// and multiplies, in the order of its twin in Go.

uniform int columns;   // of the detector
uniform int views;     // in this block
uniform int slices;    // in this batch
uniform int firstView; // of this block, in the scan
uniform int pitch;     // room for views in each slice, at most BLOCK

int lineAt(int slice, int view) { return slice * pitch + view; }

// A view's constants: contract.View.
struct View {
    uint originLow;
    int originHigh;
    int cosine, sine;
    float weight, dither;
};

// What scales.comp decides for one slice.
struct Decision {
    float fineStep, coarseStep;
    int outliers;
    int outlier[BLOCK]; // the views that have the coarse step, in any order
    float scale[BLOCK]; // by view, with its weight
};
