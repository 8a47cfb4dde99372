import os

# The tests' networks are tiny, and OpenMP's threads stall each other as soon as a core is busy.
os.environ["OMP_NUM_THREADS"] = "1"
