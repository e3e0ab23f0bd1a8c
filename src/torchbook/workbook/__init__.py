"""The book's notebooks as files: the learner's copy, `doctor`, and recording outputs."""
