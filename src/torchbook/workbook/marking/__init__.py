"""`torchbook check`: find the notebooks that were handed in, run them, and list the marks."""
