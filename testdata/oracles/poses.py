"""Exact scans of balls on any trajectory, and their true volumes, from the words of docs/reference/geometry.md.

Lengths are in mm. A pixel's image at the axis is 1 mm wide. No mirror maps the balls onto themselves.
"""

import json
from dataclasses import dataclass, field, replace

import numpy as np

VALUE = 0.5  # per cm
BALLS = np.array(  # x, y, z, radius
    [
        (11, 4, 1, 8),
        (-12, 10, -5, 6),
        (-4, -14, 5, 5),
        (13, -13, -6, 4),
        (2, 19, 7, 3),
        (-18, -5, -1, 3.5),
        (-3, 0, -8, 3),
        (-8, 3, 8, 4),
    ]
) + [0.3, -0.2, 0.1, 0]


def turn(p: np.ndarray, q: np.ndarray, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return p * cos + q * sin, q * cos - p * sin


@dataclass
class Scan:
    """A bench, and the grid that it is reconstructed on."""

    source: float = 160  # to the axis, and half of that to the detector; 0 for a parallel beam
    rows: int = 40
    columns: int = 64
    span: float = 360
    step: float = 2
    aspect: float = 1
    center: float = 31.5
    lamino: float = 0
    pitch: float = 0
    slant: float = 0
    tip: float = 0
    tilt: float = 0
    stage: float = 0
    curved: bool = False
    jitter: float = 0
    nod: float = 0  # how far the beam leans up and down, twice in a turn
    form: str = "flags"  # how recon learns of it
    size: int = 56
    height: int = 28  # 0 for a slice for each row
    voxel: float = 1
    origin: tuple[float, float, float] = (0, 0, 0)
    more: str = ""
    balls: np.ndarray = field(default_factory=lambda: BALLS)

    @property
    def pixel(self) -> float:
        return 2.0 if self.source else 1.0

    @property
    def degrees(self) -> np.ndarray:
        return np.arange(0, self.span, np.copysign(self.step, self.span))

    def vectors(self) -> np.ndarray:
        """Returns views x 4 x 3: the source or the direction, the detector's middle, and its two steps."""
        random, poses = np.random.default_rng(1), []
        for a in self.degrees:
            u, b = turn(*np.eye(3)[:2], a)
            b, v = turn(b, np.eye(3)[2], self.lamino + self.nod * np.sin(np.radians(2 * a)))
            middle = (self.degrees.min() + self.degrees.max()) / 2
            moved = np.array([0, 0, self.pitch * (a - middle) / 360]) - self.stage * u
            source, end = (moved - self.source * b if self.source else b), moved + self.source * b
            u, normal = turn(u, b, self.slant)
            v, normal = turn(v, normal, self.tip)
            u, v = turn(u, v, self.tilt)
            u, v = u * self.pixel, v * self.pixel * self.aspect
            shaken = self.jitter * random.normal(size=(2, 3))
            poses.append([source + shaken[0], end + ((self.columns - 1) / 2 - self.center) * u + shaken[1], u, v])
        return np.array(poses)

    def matrices(self) -> np.ndarray:
        matrices = []
        for source, middle, u, v in self.vectors():
            first = middle - (self.columns - 1) / 2 * u - (self.rows - 1) / 2 * v
            inverse = np.linalg.inv(np.stack([u, v, first - source], 1))
            matrices.append(-3 * np.c_[inverse, -inverse @ source])
        return np.array(matrices)

    def frames(self) -> np.ndarray:
        row, column = (np.arange(n) - (n - 1) / 2 for n in (self.rows, self.columns))
        frames = np.zeros((len(self.degrees), self.rows, self.columns))
        for frame, (source, middle, u, v) in zip(frames, self.vectors(), strict=True):
            across = middle + column[:, None] * u
            if self.curved:
                foot = middle + (self.center - (self.columns - 1) / 2) * u
                arc = (np.arange(self.columns)[:, None] - self.center) * self.pixel / (2 * self.source)
                across = source + (foot - source) * np.cos(arc) + 2 * self.source * u / self.pixel * np.sin(arc)
            pixels = across + row[:, None, None] * v
            rays = pixels - source if self.source else np.broadcast_to(source, pixels.shape)
            rays = rays / np.sqrt(np.einsum("rck,rck->rc", rays, rays))[..., None]
            feet = pixels - rays * np.einsum("rck,rck->rc", pixels, rays)[..., None]  # the points nearest to the origin
            rays, feet, places = (a.reshape(-1, 3).astype("f4") for a in (rays, feet, self.balls[:, :3]))
            squares = (self.balls[:, 3] ** 2 - (places**2).sum(1)).astype("f4")[:, None] - np.einsum(
                "pk,pk->p", feet, feet
            )
            squares += 2 * places @ feet.T + (places @ rays.T) ** 2  # of half the chords
            frame += VALUE / 10 * 2 * np.sqrt(np.maximum(squares, 0)).sum(0).reshape(frame.shape)
        return frames.astype("f4")

    def truth(self, margin: int = 0) -> np.ndarray:
        """Returns the mean of 4 x 4 x 4 points in each voxel."""
        height, spacing = (self.height, self.voxel) if self.height else (self.rows, self.aspect)
        shape = np.array([height, self.size, self.size]) + 2 * margin
        steps = (spacing, -self.voxel, self.voxel)
        axes = [o + s * (np.arange(n) - (n - 1) / 2) for o, s, n in zip(self.origin[::-1], steps, shape, strict=True)]
        volume = np.zeros(shape)
        for *place, radius in self.balls:
            near = [np.flatnonzero(abs(a - p) < radius + 4) for a, p in zip(axes, place[::-1], strict=True)]
            z, y, x = (
                ((a[n] - p)[:, None] + s * (np.arange(4) - 1.5) / 4).ravel() ** 2
                for a, n, p, s in zip(axes, near, place[::-1], steps, strict=True)
            )
            inside = z[:, None, None] + y[:, None] + x < radius**2
            volume[np.ix_(*near)] += VALUE * inside.reshape(len(near[0]), 4, len(near[1]), 4, len(near[2]), 4).mean(
                (1, 3, 5)
            )
        return volume

    def measurable(self) -> np.ndarray:
        """Returns the truth without the cone of frequencies that laminography does not measure."""
        margin = 30
        if not self.lamino:
            return self.truth()
        volume = self.truth(margin)
        z, y, x = np.ix_(*map(np.fft.fftfreq, volume.shape[:2]), np.fft.rfftfreq(volume.shape[2]))
        # The cone's wall passes through cells of the transform, which count by their share.
        outside = np.hypot(x, y) - abs(z) * np.tan(np.radians(abs(self.lamino)))
        kept = np.clip(0.5 + outside * volume.shape[2], 0, 1)
        return np.fft.irfftn(np.fft.rfftn(volume) * kept, volume.shape, (0, 1, 2))[(slice(margin, -margin),) * 3]

    def save(self, name: str) -> str:
        """Writes the scan, and returns recon's arguments."""
        grid = f" --signal attenuation --size {self.size} {self.more}"
        if self.height:
            grid += f" --height {self.height} --voxel-size {self.voxel}mm --origin {','.join(map(str, self.origin))}"
        if self.form in ("aps", "nxtomo"):
            return self.save_as_facility(name) + grid
        np.save(name + ".npy", self.frames())
        grid += " --detector curved" * self.curved
        if self.form == "vectors":
            np.savetxt(name + ".txt", self.vectors().reshape(-1, 12))
            return f"{name}.npy --vectors {name}.txt" + " --geometry parallel" * (not self.source) + grid
        if self.form == "matrices":
            np.save(name + "-matrices.npy", self.matrices())
            return f"{name}.npy --vectors {name}-matrices.npy" + grid
        center = self.center + self.stage  # a column is 1 mm at the axis
        flags = f"{name}.npy --angles 0:{self.span} --center {center}"
        flags += f" --pixel-size {self.pixel}mm,{self.pixel * self.aspect}mm"
        if self.source:
            flags += f" --geometry cone --source-axis {self.source}mm --source-detector {2 * self.source}mm"
        stated = {"lamino-angle": self.lamino, "slant": self.slant, "tip": self.tip, "tilt": self.tilt}
        flags += "".join(f" --{flag} {value}" for flag, value in stated.items() if value)
        lengths = {"pitch": self.pitch, "stage-offset": self.stage}
        return flags + "".join(f" --{flag} {value}mm" for flag, value in lengths.items() if value) + grid

    def save_as_facility(self, name: str) -> str:
        """The first row is the top one, so z runs down, and the sample rises as the detector travels along z."""
        import h5py  # the comparison with RTK does without it

        if self.form == "aps":
            fields = {
                "exchange/data": (self.frames(), ""),
                "exchange/theta": (self.degrees, "deg"),
                "measurement/instrument/objective/resolution": ([1000.0], "um"),
                "process/acquisition/scan_type": ([b"Helical"], ""),
                "process/acquisition/pixels_y_per_360_deg": ([self.pitch], ""),
            }
        else:
            fields = {
                "entry/instrument/detector/data": (self.frames(), ""),
                "entry/instrument/detector/image_key": (0 * self.degrees, ""),
                "entry/instrument/detector/x_pixel_size": (1.0, "mm"),
                "entry/instrument/detector/y_pixel_size": (self.aspect, "mm"),
                "entry/sample/rotation_angle": (self.degrees % 360, "degree"),
                "entry/sample/z_translation": (7 + self.pitch * self.degrees / 360, "mm"),
            }
        with h5py.File(name + ".h5", "w") as file:
            for path, (value, unit) in fields.items():
                file[path] = value
                file[path].attrs["units"] = unit
        return name + ".h5"

    def errors(self, volume: np.ndarray) -> tuple[float, float]:
        """Returns the relative RMS error, and that of the mean value over 1.5 mm inside the balls."""
        truth = self.measurable()
        inside = replace(self, balls=self.balls - [0, 0, 0, 1.5]).truth() == VALUE
        return float(np.linalg.norm(volume - truth) / np.linalg.norm(truth)), float(
            volume[inside].mean() / truth[inside].mean() - 1
        )


def helix(heights: float, **more: object) -> Scan:
    """Returns a helix of so many detector heights a turn, which passes the whole grid."""
    rows = 20
    span = 90 * np.ceil(4 * (28 + rows + 4) / abs(heights * rows))
    return Scan(**{"rows": rows, "pitch": heights * rows, "span": span, "step": 2.5} | more)


CROOKED = {"slant": 4, "tip": -3, "tilt": 1.5, "jitter": 0.6}
SCANS = {
    "circle": Scan(),
    "jitter": Scan(**CROOKED, form="vectors"),
    "matrices": Scan(**CROOKED, form="matrices"),
    "slant-and-tip": Scan(slant=6, tip=-5, height=0),
    "slant-tip-and-tilt": Scan(slant=-3, tip=2, tilt=4, center=30.2),
    "parallel-slant-and-tip": Scan(source=0, span=180, slant=12, tip=-15, height=0),
    "parallel-vectors": Scan(source=0, span=180, tilt=3, center=30, form="vectors"),
    "curved": Scan(source=80, curved=True, center=30.7, height=0),
    "helix": helix(2 / 3),
    "helix-slow": helix(-0.2, step=5),
    "helix-fast": helix(1.3),
    "helix-backwards": helix(-1, span=-990),
    "helix-curved": helix(0.8, curved=True),
    "helix-vectors": helix(-2 / 3, form="vectors"),
    "helix-aps": helix(1.5, source=0, form="aps"),
    "helix-nxtomo": helix(-0.7, source=0, form="nxtomo"),
    "laminography": Scan(source=0, rows=56, lamino=25),
    "laminography-cone": Scan(source=400, rows=56, lamino=-30),
    "oblong": Scan(rows=56, aspect=0.6),
    "oblong-nxtomo": Scan(source=0, span=180, rows=56, aspect=0.5, height=0, form="nxtomo"),
    "moved-stage": Scan(source=80, stage=-18, columns=56, center=27.5, height=0, more="--offset-axis"),
    "offset-axis-with-slant": Scan(columns=44, center=11, slant=5, more="--offset-axis"),
    "short-scan-with-slant": Scan(span=-215, slant=-5),
    "fine-grid": Scan(voxel=0.7, size=48, origin=(8, -2, 1), more="--mask none"),
    "coarse-grid": Scan(voxel=2.5, size=23, height=12),
    "irregular": Scan(rows=56, step=3, nod=20, form="vectors", more="--method cgls --iterations 12"),
}


def save_all() -> None:
    print(json.dumps({name: scan.save(name) for name, scan in SCANS.items()}))


def judge_all(*names: str) -> None:
    print(json.dumps({name: SCANS[name].errors(np.load(name + "-volume.npy")) for name in names}))
