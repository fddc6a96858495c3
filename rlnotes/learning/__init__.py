"""The learners, the loop that runs them, and the exact solver."""
