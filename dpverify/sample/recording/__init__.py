"""Records the noise calls of a real function, and replays their results on another input."""
