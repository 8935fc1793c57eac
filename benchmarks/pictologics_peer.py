"""Run by pictologics' own Python: prints its seconds for each organ in a file of cropped images and masks.

It gets our nine images and our families, by IBSI's definitions, and 16 grey levels, about as many as ours have.
"""

import json
import statistics
import sys
import time
from itertools import product

import numpy as np
from pictologics import Image, RadiomicsPipeline

FAMILIES = ["intensity", "glcm", "glrlm", "glszm", "ngtdm", "ngldm"]


def main() -> None:
    pipeline, bands = RadiomicsPipeline(), ["original", *map("".join, product("LH", repeat=3))]
    for band in bands:
        wavelet = {"type": "wavelet", "wavelet": "coif1", "decomposition": band}
        steps = [] if band == "original" else [("filter", wavelet)]
        families = FAMILIES if steps else [*FAMILIES, "morphology"]
        whole = [
            *steps,
            ("discretise", {"method": "FBN", "n_bins": 16}),
            ("extract_features", {"families": families}),
        ]
        pipeline.add_config(band, [{"step": step, "params": params} for step, params in whole])

    seconds = {}
    for organ, pair in np.load(sys.argv[1]).items():
        image, mask = (
            Image(array, (1, 1, 1), (0, 0, 0)) for array in (pair[0].astype(float), pair[1].astype("u1"))
        )
        taken = []
        for _ in range(6):  # the first run compiles
            start = time.perf_counter()
            found = pipeline.run(image, mask, config_names=bands)
            taken.append(time.perf_counter() - start)
        seconds[organ] = statistics.median(taken[1:])
        if any(values.isna().mean() > 0.1 for values in found.values()):
            raise SystemExit(f"pictologics failed on the {organ}")
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
