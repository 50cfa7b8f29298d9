"""The OCR process. Only it imports this file, and with it OpenCV, onnxruntime and RapidOCR."""

import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from app.vision.layout import Fragment, arrange
from app.vision.ocr import HEADER

Pixels = NDArray[Any]

# Finding lines costs by the pixel, and works as well once small letters are scaled to this height.
_LETTER_HEIGHT = 6.5
_SCALES = (0.25, 1.25)
_MOST_SEARCHED = 9_000_000
# Searched at once. Memory grows with it.
_STRIP_PIXELS = 1_200_000
_OVERLAP = 64
_MARGIN = 16
_LEAST_SCORE = 0.6
# A line this many letters high, or a change of background, parts two panes.
_RULE_HEIGHT = 6
# Two underscores are drawn as one stroke, and often miscounted.
_DUNDER = re.compile(r"\b(?:_{2,}([a-z]+)_+|_([a-z]+)_{2,})\b")


def serve() -> None:
    """One picture from standard input, and its text to standard output."""
    # By number, as a frozen build without a console has no `sys.stdin`.
    with os.fdopen(0, "rb") as source, os.fdopen(1, "wb") as sink:
        width, height = HEADER.unpack(source.read(HEADER.size))
        pixels = np.frombuffer(source.read(3 * width * height), np.uint8).reshape(height, width, 3)
        sink.write(json.dumps(recognise(pixels)).encode() + b"\n")


def recognise(rgb: Pixels) -> list[str]:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    if (letter := _letter_height(grey)) is None:
        return []
    from rapidocr.utils.process_img import get_rotate_crop_image

    engine, picture = _engine(), cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    scale = min(float(np.clip(_LETTER_HEIGHT / letter, *_SCALES)), math.sqrt(_MOST_SEARCHED / grey.size))
    if not (boxes := [_tightened(box, grey) for box in _lines(engine, picture, scale)]):
        return []
    read = engine.recognize_txt([get_rotate_crop_image(picture, box) for box in boxes])
    fragments = [
        _fragment(text.strip(), box, grey)
        for box, text, score in zip(boxes, read.txts, read.scores, strict=True)
        if text.strip() and score >= _LEAST_SCORE
    ]
    steps = (cv2.absdiff(grey, np.roll(grey, 1, axis=1)) > 4).astype(np.uint8)
    rules = cv2.morphologyEx(steps, cv2.MORPH_OPEN, np.ones((round(_RULE_HEIGHT * letter) | 1, 1), np.uint8))
    return arrange(fragments, lambda y, left, right: bool(rules[y, left:right].any()))


def _engine() -> Any:
    import rapidocr

    # With the models named, RapidOCR downloads none.
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Global.log_level": "error",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_side_len": 32,
            # In a batch every line is padded to the longest.
            "Rec.rec_batch_num": 1,
            "Rec.rec_img_shape": [3, 48, 96],
            "EngineConfig.onnxruntime.intra_op_num_threads": min(4, os.cpu_count() or 1),
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )


def _letter_height(grey: Pixels) -> float | None:
    """Of the smaller letters, judged by their outlines. None if nothing could be a word."""
    outlines = cv2.connectedComponentsWithStats(cv2.Canny(grey, 60, 120))[2][1:]
    widths, heights = outlines[:, cv2.CC_STAT_WIDTH], outlines[:, cv2.CC_STAT_HEIGHT]
    heights = heights[(heights >= 5) & (widths >= 3)]
    return float(np.percentile(heights, 20)) if len(heights) > 1 else None


def _lines(engine: Any, picture: Pixels, scale: float) -> Iterator[Pixels]:
    """The four corners of each run of text, in the picture's own pixels."""
    height, width = picture.shape[:2]
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    step = max(4 * _OVERLAP, _STRIP_PIXELS // size[0])
    for start in range(0, size[1], step):
        top = max(0, start - _OVERLAP)
        strip = small[top : start + step + _OVERLAP]
        # Bare background is not searched.
        x, y, wide, high = cv2.boundingRect(cv2.Canny(strip, 40, 80))
        if not wide:
            continue
        left, down = max(0, x - _MARGIN), max(0, y - _MARGIN)
        strip, top = strip[down : y + high + _MARGIN, left : x + wide + _MARGIN], top + down
        # The network takes multiples of 32, and RapidOCR would stretch anything else.
        strip = np.pad(strip, ((0, -len(strip) % 32), (0, -strip.shape[1] % 32), (0, 0)), mode="edge")
        found = engine(strip, use_det=True, use_cls=False, use_rec=False).boxes
        for box in () if found is None else found:
            if start <= top + box[:, 1].mean() < start + step:
                corners = np.clip((box + np.array((left, top))) / scale, 0, (width - 1, height - 1))
                if np.ptp(corners, axis=0).min() >= 3:
                    yield corners.astype(np.float32)


def _tightened(box: Pixels, grey: Pixels) -> Pixels:
    """A level box is cut down to its own line: with halves of its neighbours in it, it reads as nothing."""
    (left, top), (right, bottom) = box.min(axis=0).astype(int), box.max(axis=0).astype(int)
    height = bottom - top
    if abs(box[1, 1] - box[0, 1]) > height / 4 or height < 8:
        return box
    strokes = np.abs(np.diff(grey[top:bottom, left:right].astype(int), axis=1)).sum(axis=1)
    first = last = height // 3 + int(strokes[height // 3 : 2 * height // 3 + 1].argmax())
    dense = strokes > strokes[first] / 4
    while first > 0 and dense[first - 1]:
        first -= 1
    while last < height - 1 and dense[last + 1]:
        last += 1
    # That is the body of the small letters. The tall ones, the tails and underscores lie in the margin.
    margin = max(4, round(0.8 * (last + 1 - first)))
    top, bottom = max(top, top + first - margin), min(bottom, top + last + 1 + margin)
    return np.array(((left, top), (right, top), (right, bottom), (left, bottom)), np.float32)


def _fragment(text: str, box: Pixels, grey: Pixels) -> Fragment:
    """A box has a margin that varies by more than a space is wide, so the ends are taken from the ink."""
    (left, top), (right, bottom) = box.min(axis=0).astype(int), box.max(axis=0).astype(int)
    margin = (bottom - top) // 4
    band = grey[top + margin : bottom - margin // 2 + 1, left : right + 1].astype(int)
    shade = int(np.median(band))
    contrast = np.abs(band - shade).max(axis=0)
    inked = contrast >= contrast.max() / 3
    # The margin may reach over the window's edge.
    if len(ink := np.flatnonzero(inked & (np.ptp(band, axis=0) > 0))):
        left, right = left + ink[0], left + ink[-1] + 1
    return Fragment(_DUNDER.sub(r"__\1\2__", text), int(left), int(top), int(right), int(bottom), shade)
