"""`torchbook export`: the other editions of a course, each in the module of its name."""
