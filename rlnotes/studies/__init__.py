"""Re-runs the two theses, and judges their claims. `rlnotes reproduce` starts in reproduce.py."""
