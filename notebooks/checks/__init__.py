"""The checks of each notebook's exercises, which `rlnotes.exercises` loads."""
