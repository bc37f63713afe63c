import numpy as np
import pytest
from conftest import command

import tomogl


def test_the_version_is_the_programs(scan):
    assert tomogl.__version__ == command("info", scan.path)["version"].split()[0]


def test_each_slice_may_have_its_own_center(scan):
    centers = np.float32([36.8, 36.8, 36.1, 37.3])
    volume, details = tomogl.recon(scan.path, center=centers, slices="3:15:3", details=True)
    for i, center in enumerate([36.8, 36.8, 36.1, 37.3]):
        assert np.array_equal(volume[i], tomogl.recon(scan.path, center=center, slices=3 + 3 * i)[0])
    assert np.array_equal(tomogl.recon(scan.path, **details["settings"]), volume)
    with pytest.raises(tomogl.ArgumentError, match="4 values for 40 slices"):
        tomogl.recon(scan.path, center=centers)


def test_a_list_of_scans_gives_a_list(scan):
    parts = {"angles": scan.theta, "flats": scan.flats, "darks": scan.darks, "slices": 20}
    want = tomogl.recon(scan.path, slices=20)
    for got in tomogl.recon([scan.path, str(scan.path)], slices=20) + tomogl.recon([scan.data] * 2, **parts):
        assert np.array_equal(got, want)
    assert np.array_equal(tomogl.recon(list(scan.data), **parts), want)
    assert len(tomogl.recon([scan.path] * 2, slices=20, output="{name}{index}.npy")) == 2
    assert np.array_equal(np.load("scan1.npy"), want)
    with pytest.raises(tomogl.ArgumentError, match="{index}"):
        tomogl.recon([scan.path] * 2, output="{name}.npy", overwrite=True)


def test_scans_and_parts_may_each_have_their_own_flats(scan):
    shared = {"center": 36.8, "slices": slice(10, 30, 6)}
    want = tomogl.recon(scan.path, **shared)

    def parts(first, second):  # the second is twice as bright, and turns back
        darks = [scan.darks[:, first], 2.0 * scan.darks[:, second]]
        own = {"flats": [scan.flats[:, first], 2.0 * scan.flats[:, second]], "darks": darks}
        return [scan.data[:, first], 2.0 * scan.data[::-1, second]], [scan.theta, scan.theta[::-1]], own

    data, angles, own = parts(slice(None), slice(None))
    for got in tomogl.recon(data, angles, **own, **shared):
        assert np.allclose(got, want, atol=1e-4 * want.max())
    data, angles, own = parts(slice(24), slice(14, None))
    joined, details = tomogl.recon(data, angles, join=True, offsets=[(0, 0), (0, 14)], details=True, **own, **shared)
    assert np.allclose(joined, want, atol=1e-3 * want.max())
    assert np.array_equal(tomogl.recon(data, **details["settings"]), joined)


@pytest.mark.parametrize("keyword", ["views", "filter", "hardening", "center", "size"])
def test_errors_print_no_whole_arrays(scan, keyword):
    with pytest.raises(tomogl.Error, match=keyword) as caught:
        tomogl.recon(scan.path, **{keyword: -np.arange(5000)})
    assert len(str(caught.value)) < 300


@pytest.mark.filterwarnings("ignore::tomogl.ScanWarning")
def test_a_stack_of_sinograms_is_told_its_axes(scan):
    sinograms = scan.data.swapaxes(0, 1)
    for keywords in {"angles": scan.theta}, {"angles": scan.theta, "flats": scan.flats}:
        with pytest.raises(tomogl.Error, match='axes="row,angle,column"'):
            tomogl.recon(sinograms, **keywords)
    command("phantom", "-o", "foam.npy", "--object=porous", "--columns=96", "--rows=40", "--axes=row,angle,column")
    with pytest.raises(tomogl.Error, match='axes="row,angle,column"'):  # only the frames show it
        tomogl.recon(np.load("foam.npy"))
