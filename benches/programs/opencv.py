"""Filters, warps and tracks a few frames with OpenCV's OpenCL path, and writes the results as floats."""

import sys
from typing import Any

import cv2
import numpy as np

FRAMES = 6


def main() -> None:
    noise = np.random.default_rng(1).integers(0, 256, (90, 160, 3), dtype=np.uint8)
    scene = cv2.resize(noise, (1280, 720), interpolation=cv2.INTER_CUBIC)
    umat: Any = cv2.UMat
    earlier = None
    for frame in range(FRAMES):
        turn = cv2.getRotationMatrix2D((640, 360), frame / 2, 1)
        image = cv2.warpAffine(umat(scene), turn, (1280, 720))
        gray = cv2.cvtColor(cv2.GaussianBlur(image, (5, 5), 0), cv2.COLOR_BGR2GRAY)
        results: list[Any] = [
            cv2.bilateralFilter(gray, 7, 30, 5),
            cv2.Sobel(gray, cv2.CV_32F, 1, 0),
        ]
        small = cv2.resize(gray, (640, 360))
        if earlier is not None:
            flow = umat()
            results.append(
                cv2.calcOpticalFlowFarneback(earlier, small, flow, 0.5, 2, 9, 3, 5, 1.1, 0)
            )
        earlier = small
        for result in results:
            sys.stdout.buffer.write(result.get().astype(np.float32).tobytes())


if __name__ == "__main__":
    main()
