"""From the trial to the volume, and finished volumes."""

import re
import socket
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("ending", ["yaml", "toml", "json"])
def test_a_config_file_repeats_the_command(viewer, ending):
    viewer.set("rings", "all,wavelet").set("roi", "4,8,40,30").set("hardening", "0.1,0.02").set("angles", "0:180")
    viewer["set-endpoint"].check()
    shown, folder = viewer.settled().samples(), viewer.folder
    viewer["config-path"].fill("saved." + ending)
    viewer["save"].click()
    expect(viewer["outcome-text"]).to_have_text("wrote saved." + ending)
    folder.sh(f"tomogl recon scan.h5 --config saved.{ending} -o one.npy")
    assert np.array_equal(np.load(folder.path / "one.npy"), shown[None])

    before = (folder.path / f"saved.{ending}").read_text()
    viewer["for-volume"].click()
    viewer["save"].click()
    expect(viewer["outcome-text"]).to_contain_text("exists")
    assert (folder.path / f"saved.{ending}").read_text() == before
    viewer.page.get_by_text("Replace").click()
    expect(viewer["outcome-text"]).to_contain_text("wrote")
    folder.sh(f"tomogl recon scan.h5 --config saved.{ending} -o all.npy")
    assert np.array_equal(np.load(folder.path / "all.npy")[12], shown)


def test_the_volume_is_run_and_shown_in_three_planes(viewer):
    shown, folder = viewer.set("rings", "all").settled().samples(), viewer.folder
    viewer["output-path"].fill("my volume.npy")
    viewer["for-volume"].click()
    command = viewer["command"].text_content()
    viewer["run"].click()
    expect(viewer["stage"]).to_contain_text("x 64")
    volume = np.load(folder.path / "my volume.npy")
    assert np.array_equal(volume[12], shown)
    viewer.type("place-y", "30")
    viewer["place-y"].press("PageDown")
    viewer.settled()
    for pane, want in enumerate((volume[13], volume[:, 30], volume[:, :, 64])):
        assert np.array_equal(viewer.samples(pane), want)
    folder.sh(command + " --overwrite")
    assert np.array_equal(np.load(folder.path / "my volume.npy"), volume)

    viewer["tab-slice"].click()
    shown = viewer.set("filter", "hann").settled().samples()
    viewer["run"].click()
    expect(viewer["outcome-text"]).to_have_text("my volume.npy would be replaced")
    assert np.array_equal(np.load(folder.path / "my volume.npy"), volume)
    viewer.page.get_by_text("Replace", exact=True).click()
    expect(viewer["stage"]).to_contain_text("x 64")
    assert np.array_equal(viewer.settled().samples(), shown)

    viewer["output-path"].fill("../outside.npy")
    viewer["run"].click()
    expect(viewer["outcome-text"]).to_contain_text("only below its working folder")


def test_a_run_is_cancelled_and_continued(folder):
    folder.sh("tomogl phantom -o scan.h5 --columns 128 --rows 160 --views 90")
    viewer = folder.view("scan.h5", "--method", "sirt", "--iterations", "150", "--backend", "cpu", "--threads", "1")
    viewer.settled()["run"].click()
    expect(viewer["outcome-text"]).to_contain_text(re.compile(r"iteration, [1-9]\d* of"))
    viewer.page.reload()
    expect(viewer["set-center"]).to_be_disabled()
    viewer["cancel"].click()
    expect(viewer["outcome-text"]).to_contain_text("cancelled")
    assert not (folder.path / "slices").exists()
    viewer.check_command()
    shown = viewer.samples()
    viewer["run"].click()
    viewer.page.get_by_text("Continue", exact=True).click()
    expect(viewer["stage"]).to_contain_text("slice 80")
    assert np.array_equal(viewer.samples(), shown)


@pytest.mark.parametrize("name", ["a/", "a.zarr", "a.raw", "a.mrc", "a.h5"])
def test_a_finished_volume_opens_with_its_values(folder, name):
    folder.sh(
        "tomogl phantom -o scan.h5 --columns 64 --rows 10 --views 90 && tomogl recon scan.h5 -o a.npy --pixel-size 1um"
    )
    folder.sh(f"tomogl recon scan.h5 -o {name} --dtype uint16 --pixel-size 1um")
    viewer, want = folder.view(name).settled(), np.load(folder.path / "a.npy")
    expect(viewer["volume-about"]).to_contain_text("10 × 64 × 64 voxels of 1 µm")
    expect(viewer["run"]).to_be_hidden()
    np.testing.assert_allclose(viewer.samples(2), want[:, :, 32], atol=np.ptp(want) / 5e4)


def test_two_volumes_and_their_difference(folder):
    a = np.random.default_rng(1).normal(size=(7, 20, 30)).astype("f4")
    b = a.copy()
    b[5, 4, 21] += 2
    np.save(folder.path / "a.npy", a)
    np.save(folder.path / "b.npy", b)
    viewer = folder.view("a.npy", "b.npy").settled()
    expect(viewer["stage"]).to_contain_text("A less B: 0 of 600 samples differ")
    viewer["compare"].click()
    expect(viewer["stage"]).to_contain_text("A less B: 1 of 600 samples differ, by up to 2")
    viewer["across"].select_option("x")
    expect(viewer["stage"]).to_contain_text("B, x 21")
    for pane, want in enumerate((a, b, a - b)):
        assert np.array_equal(viewer.samples(pane), want[:, :, 21])
    assert np.array_equal(folder.view("a.npy", "--volume").settled().samples(), a[3])


def test_the_page_works_through_a_tunnel(viewer):
    port, tunnel = urlsplit(viewer.address).port, socket.create_server(("127.0.0.1", 0))

    def pump(source, sink):
        with source:
            try:
                while data := source.recv(1 << 16):
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_RDWR)
            except OSError:
                return

    def forward():
        while True:
            near, far = tunnel.accept()[0], socket.create_connection(("127.0.0.1", port))
            for ends in (near, far), (far, near):
                threading.Thread(target=pump, args=ends, daemon=True).start()

    threading.Thread(target=forward, daemon=True).start()
    viewer.page.goto(viewer.address.replace(f"127.0.0.1:{port}", f"localhost:{tunnel.getsockname()[1]}"))
    viewer.settled().set("center", "65").check_command()
