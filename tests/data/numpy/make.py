"""Writes the files beside it, as NumPy saves them."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
COUNTING = np.arange(12)

np.save(HERE / "fortran.npy", np.asfortranarray(COUNTING.astype("f4").reshape(2, 3, 2)))
np.save(HERE / "doubles.npy", COUNTING.astype("f8"))
np.save(HERE / "longs.npy", COUNTING)
np.save(HERE / "complex.npy", COUNTING.astype("f4").view("c8"))
np.save(HERE / "huge.npy", COUNTING * 1e300)
np.save(HERE / "odd.npy", COUNTING % 2 == 1)
np.save(HERE / "words.npy", COUNTING.astype("U2"))
np.savez(HERE / "one.npz", COUNTING.astype("f4"))
np.savez_compressed(HERE / "two.npz", x=COUNTING.astype("f4"), other=-COUNTING.astype("f4"))

# In another order than the kernel's, with other types, and with padding.
fields = [("id", ">i8"), ("tag", "?"), ("place", "f8", 3), ("spare", "u1")]
records = np.zeros(4, np.dtype(fields, align=True))
records["id"], records["tag"], records["place"] = [7, 8, 9, 10], True, COUNTING.reshape(4, 3)
np.save(HERE / "records.npy", records)
