"""The small modes of example-fashion and example-characters."""

import gzip
import struct
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cli import example

FASHION = Path("/usr/share/datasets/fashion-mnist")
SMALL_SLSTM = ("--features", "32", "--window", "16", "--report", "50")


@pytest.mark.skipif(not FASHION.is_dir(), reason="dataset-fashion-mnist is not installed")
def test_the_cnn_learns_from_a_few_images():
    progress = example("fashion", "--examples", "3000", "--epochs", "2", "--min-accuracy", "0.78")
    assert "Epoch 2" in progress
    assert ElementTree.parse("fashion.svg").getroot().tag.endswith("svg")


IMAGES = struct.pack(">4I", 0x803, 2, 4, 4) + bytes(32)


@pytest.mark.parametrize(
    ("images", "labels", "complaint"),
    [
        (IMAGES[:-1], [0, 1], "promises 32 bytes, but 31 follow"),
        (gzip.compress(IMAGES)[:-10], [0, 1], "unexpected end of file"),
        (b"text", [0, 1], "not an IDX file"),
        (IMAGES, [0], "2 images and 1 labels"),
        (IMAGES, [0, 10], "a label 10"),
    ],
    ids=["short", "short gzip", "text", "unpaired", "label"],
)
def test_damaged_images_are_refused(images, labels, complaint):
    Path("train-images-idx3-ubyte").write_bytes(images)
    Path("train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, len(labels)) + bytes(labels))
    assert complaint in example("fashion", "--data", ".", status=1)


def test_the_slstm_learns_a_text_that_needs_memory_and_resumes_bit_for_bit():
    Path("text.txt").write_text("ñaña añil, 日本 nana. " * 100)
    progress = example(
        "characters", "text.txt", *SMALL_SLSTM, "--steps", "100", "--max-loss", "0.2", "--checkpoint", "whole"
    )
    assert "añil, 日本 nana" in progress
    assert ElementTree.parse("characters.svg").getroot().tag.endswith("svg")
    for steps in ("50", "100"):
        example("characters", "text.txt", *SMALL_SLSTM, "--steps", steps, "--checkpoint", "halves")
    assert Path("halves").read_bytes() == Path("whole").read_bytes()

    for encoding in ("utf-16", "cp1251"):
        Path("other.txt").write_text("другой алфавит " * 20, encoding=encoding)
        assert "not UTF-8" in example("characters", "other.txt", *SMALL_SLSTM, status=1)
    Path("other.txt").write_text("another alphabet " * 10)
    assert "other characters" in example("characters", "other.txt", *SMALL_SLSTM, "--checkpoint", "whole", status=1)
