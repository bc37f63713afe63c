# Three small slices.
slices: "19:22"
roi: [6, 7, 12, 10]
center: 11.5
filter: shepp-logan
pixel-size: 0.65um
