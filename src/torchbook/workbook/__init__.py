"""The `torchbook` command: a course, the learner's copy of it, marking and exports."""
