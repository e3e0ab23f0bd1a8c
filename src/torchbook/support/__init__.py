"""What every part of the helper leans on: whole files, short lists, the random state."""
