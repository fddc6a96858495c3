"""What the lab adds for a battle: its settings, presets, roster, views and searched players."""
