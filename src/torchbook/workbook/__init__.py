"""The notebooks as files: the learner's copy, running them, and other editions of them."""
